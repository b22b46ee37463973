# These programs look inside the library, so they link the archive.
inside_dep = declare_dependency(
  link_with: spinpark_static,
  include_directories: lib_inc,
  dependencies: lib_deps + support_dep,
)

settings_test_sources = files('api.c', 'messages.c', 'parsing.c')
settings_test = executable('settings_test', cases_main, settings_test_sources,
  dependencies: inside_dep,
)
foreach name : run_command(list_cases, settings_test_sources, check: true).stdout().split()
  test(name, settings_test, args: name, suite: 'settings', timeout: 60)
endforeach

if not is_plain_build
  subdir_done()
endif

test('choices_made_before_start_last', executable('early', 'early.c', dependencies: inside_dep),
  env: ['SPINPARK_FAIR_AFTER=9ms', 'SPINPARK_SPIN_MAX=9us'],
  suite: 'settings',
)
test('reference', find_program('reference.sh'),
  args: [
    executable('print_reference', 'reference.c', dependencies: inside_dep),
    files('../../docs/settings.md'),
  ],
  suite: 'settings',
)
test('fuzz', find_program('fuzz.sh'), suite: 'settings', timeout: 120)

start_programs = [
  executable('static_probe', 'probe.c', dependencies: inside_dep, export_dynamic: true),
  executable('shared_probe', 'probe.c', dependencies: [spinpark_dep, support_dep]),
  executable('host', 'host.c',
    include_directories: public_inc,
    dependencies: [support_dep, dependency('dl')],
  ),
  spinpark_lib,
] + (has_preload ? [preload_lib] : [])
start_script = find_program('start.sh')
foreach name : run_command('sed', '-n', 's/() {$//p', files('start.sh'), check: true).stdout().split()
  test(name, start_script, args: [name] + start_programs, suite: 'settings', timeout: 60)
endforeach
