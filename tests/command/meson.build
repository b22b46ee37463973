if not has_command or not has_preload or not is_plain_build
  subdir_done()
endif

command_args = [
  spinpark_command,
  preload_lib,
  executable('whose_lock', 'whose_lock.c', dependencies: [support_dep, dependency('dl')]),
  libdir_from_bindir,
]
if cc.has_link_argument('-static')
  command_args += executable('static', 'whose_lock.c', c_args: '-DSTATIC', link_args: '-static')
endif

command_script = find_program('command.sh')
foreach name : run_command('sed', '-n', 's/() {$//p', files('command.sh'), check: true).stdout().split()
  test(name, command_script, args: [name] + command_args, suite: 'command', timeout: 60)
endforeach

if not has_record or not find_program('jq', required: false).found()
  test('record', find_program('sh'),
    args: ['-c', 'echo "skipped: needs liburcu, libdw, Jansson and jq"; exit 77'],
    suite: 'command',
  )
  subdir_done()
endif

scenes = executable('scenes', 'scenes.c',
  c_args: '-O2', # so that a release can be a tail call
  link_with: spinpark_static,
  include_directories: public_inc,
  dependencies: support_dep,
)
to_record = [executable('unchanged', 'unchanged.c', cases_main, dependencies: support_dep)]
foreach name : ['hard_scenes', 'hazards', 'stalls', 'mixes']
  to_record += executable(name, name + '.c',
    c_args: '-O2',
    link_with: spinpark_static,
    include_directories: public_inc,
    dependencies: [support_dep, dependency('dl')],
  )
endforeach
to_record += executable('causes', '../../tools/measure/races/record/causes.c',
  c_args: '-O2',
  dependencies: support_dep,
)
foreach name : ['exiting_threads', 'spinning_malloc']
  to_record += executable(name, '../report' / name + '.c', dependencies: support_dep)
endforeach
if add_languages('cpp', required: false, native: false)
  foreach name, level : {'culprit': '2', 'culprit_unoptimised': '0'}
    to_record += executable(name, 'culprit.cpp',
      dependencies: threads,
      override_options: ['optimization=' + level],
    )
  endforeach
endif

foreach script : ['record.sh', 'report.sh', 'blame.sh', 'names.sh', 'harmless.sh', 'stalls.sh']
  cases = run_command('sed', '-n', 's/^test_\\(.*\\)() {$/\\1/p', files(script), check: true)
  foreach name : cases.stdout().split()
    test(name, find_program(script),
      args: [name, spinpark_command, scenes],
      depends: [to_record, observe_lib, preload_lib, has_mutex_preload ? mutex_lib : []],
      suite: 'command',
      timeout: 60,
    )
  endforeach
endforeach

test('a_scribbled_recording_is_read_safely', find_program('fuzz.sh'), suite: 'command', timeout: 180)

# Nothing runs it. It gives the linters the flags with which to read the fuzzer.
static_library('fuzz', 'fuzz.c',
  include_directories: [lib_inc, include_directories('../../tools/command')],
  dependencies: [support_dep, jansson_dep],
  build_by_default: false,
)
