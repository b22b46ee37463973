# The mutex preload. Each case runs on glibc alone too, which shows that it asks for what glibc does.
# A sanitizer would intercept the mutexes itself.
if not has_mutex_preload or get_option('b_sanitize') != 'none'
  subdir_done()
endif

mutex_deps = [support_dep, preloaded_dep]
mutex_plugin = shared_module('mutex_plugin', 'plugin.c', c_args: '-D_GNU_SOURCE',
  dependencies: threads)
mutex_fixtures = {'PLUGIN': mutex_plugin.full_path(), 'MUTEX_LIBRARY': mutex_lib.full_path()}
mutex_ways = {
  'plain': mutex_fixtures,
  # Without the rescue, a lost wake-up is a hang.
  'preloaded': mutex_fixtures + {
    'LD_PRELOAD': mutex_lib.full_path(),
    'SPINPARK_RESCUE_AFTER': 'never',
    'SPINPARK_STRICT': 'on',
  },
}

# Waiters for what stays glibc's are caught while they spin, and as they go to sleep.
in_front_ways = {
  'spinning': mutex_ways['preloaded'] + {
    'SPINPARK_SPIN_MAX': '3ms', 'SPINPARK_ADAPT': 'off', 'SPINPARK_SPINNERS': '8',
  },
  'watched': mutex_ways['preloaded'] + {'SPINPARK_STUCK_AFTER': '1m'},
  'sleeping': mutex_ways['preloaded'] + {'SPINPARK_SPIN_MIN': '0', 'SPINPARK_SPIN_MAX': '0'},
}
early_loader = shared_library('early_loader', 'early_loader.c', dependencies: libc_deps)

mutex_programs = {
  'mutex_in_front': files('bindings.c', 'conditions.c', 'rwlocks.c'),
  'mutex_test': files('clocks.c', 'interruptions.c', 'other_kinds.c', 'plugins.c', 'sharing.c'),
  'mutex_early': files('early.c'),
}
# Where time has two sizes, the calls and functions that take one have other names.
if is_plain_build and cc.sizeof('long') == 8
  mutex_programs += {'mutex_confined': files('confined.c', 'filters.c', 'heirs.c')}
endif

# The first column of the manual's table, as "SYS_futex,SYS_getcpu,".
mutex_calls = run_command('sed', '-n',
  '/^## System calls on Linux/,/^## H/s/^| `\\([a-z_]*\\)`.*/SYS_\\1,/p',
  files('../../docs/guarantees.md'),
  check: true,
).stdout().split()

foreach program_name, sources : mutex_programs
  is_in_front = program_name == 'mutex_in_front'
  program = executable(program_name, cases_main, sources,
    c_args: '-DDOCUMENTED_CALLS=' + ''.join(mutex_calls),
    dependencies: mutex_deps,
    link_with: is_in_front ? early_loader : [],
    export_dynamic: true,
  )
  foreach name : run_command(list_cases, sources, check: true).stdout().split()
    foreach way, variables : mutex_ways + (is_in_front ? in_front_ways : {})
      test(way + '.' + name, program,
        args: name, env: variables, depends: [mutex_lib, mutex_plugin], suite: 'mutex', timeout: 60,
      )
    endforeach
  endforeach
endforeach

if not is_plain_build
  subdir_done()
endif

if add_languages('cpp', native: false, required: false)
  program = executable('mutex_standard', 'standard.cpp', dependencies: support_dep)
  foreach way, variables : mutex_ways
    test(way + '.the_standard_librarys_mutexes_work', program,
      env: variables, depends: mutex_lib, suite: 'mutex', timeout: 120,
    )
  endforeach
endif

if not has_command
  subdir_done()
endif

mutex_script_args = [
  spinpark_command,
  mutex_lib,
  executable('mutex_host', 'host.c', dependencies: mutex_deps),
  executable('mutex_outcomes', 'outcomes.c', dependencies: mutex_deps),
  shared_module('strange_libc', 'strange_libc.c'),
  executable('mutex_sequences', 'sequences.c', dependencies: mutex_deps),
  executable('no_new_code', 'no_new_code.c', dependencies: mutex_deps),
]
mutex_script_needs = [preload_lib] + (has_report ? [report_lib, observe_lib] : [])
mutex_cases = run_command('sed', '-n', 's/() {$//p', files('programs.sh'), check: true)
foreach name : mutex_cases.stdout().split()
  test(name, find_program('programs.sh'),
    args: [name, mutex_script_args], depends: mutex_script_needs, suite: 'mutex', timeout: 120,
  )
endforeach
