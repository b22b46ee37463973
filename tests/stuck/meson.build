stuck_sources = files('rwlock.c', 'stuck.c')
stuck_cases = run_command(list_cases, stuck_sources, check: true).stdout().split()
stuck_test = executable('stuck_test', cases_main, stuck_sources,
  dependencies: [spinpark_dep, support_dep],
)
foreach name : stuck_cases
  test(name, stuck_test, args: name, suite: 'stuck', timeout: 60)
endforeach

if not has_preload or not is_plain_build
  subdir_done()
endif

test('every_case_under_the_preload',
  executable('stuck_preloaded', cases_main, 'stuck.c',
    c_args: '-DSUBJECT_PRELOADED',
    include_directories: public_inc,
    dependencies: [support_dep, dependency('dl')],
  ),
  env: {'LD_PRELOAD': preload_lib.full_path()},
  depends: preload_lib,
  suite: 'stuck',
  timeout: 120,
)
test('the_call_site_suits_addr2line', find_program('site.sh'),
  args: [
    executable('relock', 'relock.c', dependencies: support_dep,
      override_options: ['debug=true', 'optimization=0'],
    ),
    preload_lib,
    files('relock.c'),
  ],
  suite: 'stuck',
)
