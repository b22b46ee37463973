if not has_fibers
  subdir_done()
endif

# Stacks are compared as bytes, and are small: so no canaries, and no lazy binding on them.
explorer_dep = declare_dependency(
  compile_args: common_args + ['-O2', '-fno-stack-protector',
    '-include', meson.current_source_dir() / 'inert.h'],
  link_args: '-Wl,-z,now',
  include_directories: [lib_inc, include_directories('.')],
  dependencies: [seams_dep, support_dep],
)
explorer_core = static_library('explorer',
  'call.c', 'hooks.c', 'machine.c', 'main.c', 'memory.c', 'replay.c', 'rules.c',
  'rules_mutex.c', 'search.c', 'setup.c', 'views.c', fiber_sources, settings_store_sources,
  '../../lib/wait/slow_path.c',
  dependencies: explorer_dep,
)

cas_word = ['-DSPINPARK_NATIVE_WORD="sync/word/native.h"']
ldcw_word = ['-DSPINPARK_NATIVE_WORD="sync/word/ldcw.h"', '-DARCH_ONLY_LOADS_AND_CLEARS']
reads_first = ['-DSPINPARK_READ_FIRST=1']
on_kernel = ['wait_kernel.c', 'scenarios.c']
on_queue = ['wait_queue.c', 'scenarios_ports.c']
by_threads = ['*/2-*', '*/3-*', '*/4-*', '*/weak-*']
deeper = ['--depth=1 */[234]-*', '*/weak-*']
cond = ['cond/rules.c', 'cond/scenarios.c']
rwlock = ['rwlock/rules.c', 'rwlock/scenarios.c']
queue_word = cas_word + reads_first + '-DPOSTS_REACH_PROCESSES=0'

# Each program's sources, its flags, and the argument of each of its tests.
explorers = {
  'native': [on_kernel + 'target_native.c', cas_word, by_threads],
  'glibc-x86': [on_kernel + 'target_libc.c', ['-DLIBC_FREE=1', '-DLIBC_HELD=0'], by_threads],
  'glibc': [on_kernel + 'target_libc.c', ['-DLIBC_FREE=0', '-DLIBC_HELD=1'] + reads_first,
    by_threads],
  'musl': [on_kernel + 'target_libc.c', ['-DLIBC_FREE=0', '-DLIBC_HELD=16'], ['*/2-l*']],
  'faulty': [on_kernel + 'target_faulty.c', cas_word, []],
  'ldcw': [['wait_kernel.c', 'scenarios_ports.c', 'target_native.c'], ldcw_word, deeper],
  'queue': [on_queue + 'target_native.c', queue_word, deeper],
  'ldcw-queue': [on_queue + 'target_native.c', ldcw_word + '-DPOSTS_REACH_PROCESSES=1',
    ['private/*', 'shared/*']],

  'cond': [cond + ['cond/target.c', 'wait_kernel.c'], cas_word, by_threads],
  'cond-ldcw': [cond + ['cond/target.c', 'wait_kernel.c'], ldcw_word, ['*/port-*']],
  'cond-queue': [cond + ['cond/target.c', 'wait_queue.c'], queue_word, ['*/port-*']],
  'cond-faulty': [cond + ['cond/faulty.c', 'wait_kernel.c'], cas_word, []],

  'rwlock': [rwlock + ['rwlock/target.c', 'wait_kernel.c'], cas_word, by_threads],
  'rwlock-ldcw': [rwlock + ['rwlock/target.c', 'wait_kernel.c'], ldcw_word, ['*/port-*']],
  'rwlock-queue': [rwlock + ['rwlock/target.c', 'wait_queue.c'], queue_word, ['*/port-*']],
  'rwlock-faulty': [rwlock + ['rwlock/faulty.c', 'wait_kernel.c'], cas_word, []],
}

if has_mutex_preload
  glibc_mutex = ['glibc_mutex/scenarios.c', 'wait_kernel.c']
  glibc_cond = ['cond/rules.c', 'glibc_cond/scenarios.c', 'wait_kernel.c']
  glibc_rwlock = ['glibc_rwlock/scenarios.c', 'wait_kernel.c']
  explorers += {
    'mutex': [glibc_mutex + 'glibc_mutex/target.c', [], by_threads],
    'mutex-faulty': [glibc_mutex + 'glibc_mutex/faulty.c', [], []],
    'glibc-cond': [glibc_cond + 'glibc_cond/target.c', [], by_threads],
    'glibc-cond-faulty': [glibc_cond + 'glibc_cond/faulty.c', [], []],
    'glibc-rwlock': [glibc_rwlock + 'glibc_rwlock/target.c', [], by_threads],
    'glibc-rwlock-faulty': [glibc_rwlock + 'glibc_rwlock/faulty.c', [], []],
  }
endif

faults = {
  'faulty': 'faults.txt',
  'cond-faulty': 'cond/faults.txt',
  'rwlock-faulty': 'rwlock/faults.txt',
  'mutex-faulty': 'glibc_mutex/faults.txt',
  'glibc-cond-faulty': 'glibc_cond/faults.txt',
  'glibc-rwlock-faulty': 'glibc_rwlock/faults.txt',
}

programs = {}
foreach name, recipe : explorers
  explorer = executable('explore-' + name, recipe[0],
    c_args: recipe[1],
    link_with: explorer_core,
    dependencies: explorer_dep,
  )
  programs += {name: explorer}
  patterns = []
  foreach arguments : recipe[2]
    test(' '.join(name, arguments), explorer, args: arguments.split(), suite: 'deep', timeout: 1800)
    patterns += arguments.split()[-1]
  endforeach
  if patterns.length() > 0
    test(name, explorer, args: ['--quick', patterns], suite: 'schedules', timeout: 300)
  endif
  if name in faults
    test(name, find_program('faults.sh'), args: [explorer, files(faults[name])],
      suite: 'schedules', timeout: 600)
  endif
endforeach

# Where the library orders memory, and the programs that should miss each ordering, likeliest first.
orderings = {
  'lib/sync': ['rwlock', 'cond', 'native', 'glibc', 'ldcw'] + (has_mutex_preload ? ['mutex'] : []),
  'lib/os': ['queue', 'ldcw', 'cond-queue'],
}
if has_mutex_preload
  orderings += {'lib/preload': ['glibc-cond', 'glibc-rwlock', 'mutex'],
    'lib/base/bits.h': ['glibc-rwlock']}
endif
foreach path, names : orderings
  arguments = [path]
  foreach name : names
    arguments += programs[name]
  endforeach
  test('orderings in ' + path, find_program('orderings.sh'), args: arguments,
    suite: 'schedules', timeout: 600)
endforeach
