# The locks' behaviour, through the public API. The ports rerun these cases on their own builds.
lock_test_sources = cases_main + files(
  'basics.c',
  'cond_basics.c',
  'cond_lifetime.c',
  'cond_waking.c',
  'exclusion.c',
  'fairness.c',
  'guards.c',
  'ordering.c',
  'parking.c',
  'rwlock_basics.c',
  'rwlock_exclusion.c',
  'rwlock_lifetime.c',
  'rwlock_nesting.c',
  'rwlock_ordering.c',
  'rwlock_waiting.c',
  'spinning.c',
  'stats.c',
  'timed.c',
  'uncontended.c',
)
lock_test_cases = run_command(list_cases, lock_test_sources, check: true).stdout().split()

lock_test = executable('lock_test', lock_test_sources, dependencies: [spinpark_dep, support_dep])
foreach name : lock_test_cases
  test(name, lock_test, args: name, suite: 'lock', timeout: 60)
endforeach
