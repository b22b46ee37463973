if not has_fibers
  subdir_done()
endif

# Equal states must have equal stacks, so no canaries, and no frames that the optimiser would drop.
explorer_dep = declare_dependency(
  compile_args: common_args + ['-O2', '-fno-stack-protector',
    '-include', meson.current_source_dir() / 'inert.h'],
  link_args: '-Wl,-z,now',
  include_directories: lib_inc,
  dependencies: [seams_dep, support_dep],
)
explorer_core = static_library('explorer',
  'call.c', 'hooks.c', 'machine.c', 'main.c', 'memory.c', 'replay.c', 'rules.c', 'scenarios.c',
  'search.c', 'setup.c', fiber_sources, settings_store_sources,
  '../../lib/advice.c', '../../lib/care.c', '../../lib/watch.c',
  dependencies: explorer_dep,
)

native_args = ['-DSPINPARK_NATIVE_WORD="word/native.h"']
explorers = {
  'native': [['target_native.c', 'wait_kernel.c'], native_args],
  'libc-down': [['target_libc.c', 'wait_kernel.c'], ['-DLIBC_FREE=1', '-DLIBC_HELD=0']],
  'libc-up': [['target_libc.c', 'wait_kernel.c'], ['-DLIBC_FREE=0', '-DLIBC_HELD=1']],
  'faulty': [['target_faulty.c', 'wait_kernel.c'], native_args],
}

foreach name, recipe : explorers
  explorer = executable('explore-' + name, recipe[0],
    c_args: recipe[1],
    link_with: explorer_core,
    dependencies: explorer_dep,
  )
  if name == 'faulty'
    test('planted faults', find_program('faults.sh'), args: explorer, suite: 'schedules',
      timeout: 300)
    continue
  endif
  foreach threads_in_play : ['2', '3', '4']
    test('@0@, @1@ threads'.format(name, threads_in_play), explorer,
      args: '*/@0@-*'.format(threads_in_play), suite: 'schedules', timeout: 600)
  endforeach
endforeach
