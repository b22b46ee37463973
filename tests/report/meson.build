# The contention report, read back with jq.
if not has_report or meson.is_cross_build() or not find_program('jq', required: false).found()
  test('report', find_program('sh'),
    args: ['-c', 'echo "skipped: needs liburcu, jq and a native build"; exit 77'],
    suite: 'report',
  )
  subdir_done()
endif

report_plugin = shared_module('report_plugin', 'plugin.c', dependencies: spinpark_dep)
report_test_sources = files('contents.c', 'delivery.c', 'made_up.c', 'primitives.c', 'survival.c')
report_test = executable('report_test', cases_main, report_test_sources, 'scene.c',
  c_args: [
    '-DPLUGIN="@0@"'.format(report_plugin.full_path()),
    '-DVERSION_1_SAMPLE="@0@"'.format(meson.current_source_dir() / 'version-1.json'),
  ],
  include_directories: lib_inc,
  dependencies: [spinpark_dep, support_dep, cc.find_library('dl', required: false)],
)
foreach name : run_command(list_cases, report_test_sources, check: true).stdout().split()
  test(name, report_test,
    args: name,
    depends: [report_lib, report_plugin],
    suite: 'report',
    timeout: 90,
  )
endforeach

# Sanitizers bring their own malloc, and must come before any preload.
if not has_preload or not is_plain_build
  subdir_done()
endif

if has_record
  to_record = executable('to_record', 'to_record.c', dependencies: [spinpark_dep, support_dep])
  recorded_script = find_program('recorded.sh')
  foreach name : run_command('sed', '-n', 's/() {$//p', files('recorded.sh'), check: true).stdout().split()
    test(name, recorded_script,
      args: [name, spinpark_command, to_record],
      depends: observe_lib,
      suite: 'report',
      timeout: 60,
    )
  endforeach
endif

linked_statically = {
  'link_with': spinpark_static,
  'include_directories': public_inc,
  'dependencies': support_dep,
}
two_kinds = executable('two_kinds', 'two_kinds.c', kwargs: linked_statically)
tls_plugins = []
foreach size : ['1024', '64', '8']
  tls_plugins += shared_module('tls_' + size, 'tls_plugin.c', c_args: '-DSIZE=' + size)
endforeach
report_programs = {
  'loaded_only_when_asked_for': two_kinds,
  'found_beside_a_statically_linked_program': two_kinds,
  'two_copies_give_one_report': two_kinds,
  'says_what_is_missing': two_kinds,
  'the_program_is_named_however_it_was_started': two_kinds,
  'an_idle_child_says_nothing_and_leaves_no_file': two_kinds,
  'it_loads_after_static_thread_local_storage_is_used_up': executable('late_load', 'late_load.c',
    dependencies: [spinpark_dep, support_dep, dlopen_dep],
  ),
  'a_report_goes_to_the_first_stderr_or_nowhere': executable('closes_stderr', 'closes_stderr.c',
    dependencies: [spinpark_dep, support_dep],
  ),
  'a_handler_waits_while_its_thread_exits': executable('exiting_threads', 'exiting_threads.c',
    dependencies: support_dep,
  ),
  'a_malloc_that_takes_spinlocks': executable('spinning_malloc', 'spinning_malloc.c',
    dependencies: support_dep,
  ),
  'a_program_that_uses_liburcu': executable('own_urcu', 'own_urcu.c',
    dependencies: [spinpark_dep, support_dep, dependency('liburcu-bp', include_type: 'system')],
  ),
}
if cc.has_link_argument('-static')
  report_programs += {
    'a_fully_static_program_says_so': executable('fully_static', 'two_kinds.c',
      link_args: '-static',
      kwargs: linked_statically,
    ),
  }
endif
foreach name, program : report_programs
  test(name, find_program('programs.sh'),
    args: [name, program, report_lib],
    depends: [preload_lib, tls_plugins],
    suite: 'report',
    timeout: 60,
  )
endforeach
