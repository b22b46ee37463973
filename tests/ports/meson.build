# The suites aix, hpux and posix: the library's own objects on each back end, whose source is built
# unchanged against the simulated system calls in systems/.
fallback_libs = {}
if host_machine.system() != 'linux'
  subdir_done()
endif

core_objects = spinpark_static.extract_objects(core_sources)
inside_dep = declare_dependency(
  compile_args: lib_args,
  include_directories: lib_inc,
  dependencies: lib_deps,
)
simulated_env = {'SPINPARK_RESCUE_AFTER': 'never', 'SIMULATE_AWKWARDLY': '1'}

# Each is [suite, prefix for the cases' names, executable, the sources that hold its cases].
programs = []
other_copies = {}

foreach system : ['aix', 'hpux', 'posix']
  is_simulated = system != 'posix'
  system_inc = is_simulated ? include_directories('systems' / system) : []
  system_sources = back_end_sources[system]
  if is_simulated
    system_sources += files('systems/kernel.c', 'systems' / system + '.c')
  endif

  library = shared_library('spinpark-' + system, system_sources,
    objects: core_objects,
    c_args: system == 'hpux' ? '-Dnanosleep=hpux_nanosleep' : [],
    include_directories: system_inc,
    dependencies: inside_dep,
    gnu_symbol_visibility: 'hidden',
  )
  fallback_libs += {system: library}
  other_copies += {system: shared_module('other-' + system,
    objects: [core_objects, library.extract_all_objects(recursive: false)],
    link_args: '-Wl,-Bsymbolic',
    dependencies: inside_dep,
  )}

  own_cases = files('copies.c', 'many_sleepers.c', 'pthread_names.c') + (is_simulated ? files('woken.c') : [])
  programs += [[system, '', executable(system + '_lock_test', own_cases,
    objects: lock_test.extract_all_objects(recursive: false),
    include_directories: public_inc,
    link_with: library,
    dependencies: [support_dep, dlopen_dep],
  ), lock_test_sources + own_cases]]

  queue_cases = files('queue.c') + (is_simulated ? files('posts.c') : [])
  programs += [[system, '', executable(system + '_queue_test', queue_cases, system_sources,
    objects: lock_test.extract_objects(cases_main),
    c_args: ['-DEVERY_SLOT=TIMES_4', '-DBACK_END="@0@"'.format(system)],
    link_args: '-Wl,--wrap=spk_post_wait,--wrap=spk_post',
    include_directories: system_inc,
    dependencies: [inside_dep, support_dep],
  ), queue_cases]]
endforeach

if arch_name != 'hppa'
  aix_spinlock_args = ['-include', meson.current_source_dir() / 'systems/aix/spinlock.h']
  aix_preload = shared_library('spinpark-preload-aix', preload_sources,
    objects: [core_objects, fallback_libs['aix'].extract_all_objects(recursive: false)],
    c_args: aix_spinlock_args + aix_word_args,
    dependencies: inside_dep,
    gnu_symbol_visibility: 'hidden',
  )
  programs += [['aix', 'preloaded_', executable('aix_preload_test', 'woken.c',
    objects: lock_test.extract_objects(cases_main),
    c_args: aix_spinlock_args + '-DSUBJECT_PRELOADED',
    include_directories: public_inc,
    link_with: aix_preload,
    dependencies: [support_dep, cc.find_library('dl', required: false)],
  ), files('woken.c')]]
endif

foreach program : programs
  other_copy = other_copies[program[0]]
  foreach name : run_command(list_cases, program[3], check: true).stdout().split()
    test(program[1] + name, program[2], args: name, suite: program[0], depends: other_copy,
      env: simulated_env + {'OTHER_COPY': other_copy.full_path()}, timeout: 60,
    )
  endforeach
endforeach
