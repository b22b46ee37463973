# The benchmark needs Linux and glibc, and means nothing emulated or instrumented.
if (host_machine.system() != 'linux' or not is_plain_build
    or not cc.has_header('gnu/libc-version.h'))
  subdir_done()
endif

# Peers are optimised whatever the build type, as their distribution's libraries are.
bench_options = ['c_std=gnu11', 'cpp_std=c++17', 'optimization=2']
bench_args = ['-D_GNU_SOURCE', '-DNDEBUG']
bench_cpp = add_languages('cpp', required: false, native: false)
absent = dependency('', required: false)
ck = dependency('ck', required: false)

# label: [source, dependency, arguments]
bench_peers = {
  'pthread_spin': ['spin.c', threads, []],
  'pthread_mutex': ['mutex.c', threads, []],
  'adaptive_mutex': ['mutex.c', threads, ['-DMUTEX_TYPE=PTHREAD_MUTEX_ADAPTIVE_NP']],
  'nsync': ['nsync.c', cc.find_library('nsync', has_headers: 'nsync_mu.h', required: false), []],
  'abseil': ['abseil.cpp',
    bench_cpp ? dependency('absl_synchronization', method: 'pkg-config', required: false) : absent, []],
  'tbb': ['tbb.cpp',
    bench_cpp ? dependency('tbb', version: '>=2021.4', method: 'pkg-config', required: false) : absent, []],
  'ck_backoff': ['ck_backoff.c', ck, []],
  'ck_mcs': ['ck_mcs.c', ck, []],
  'select': ['select.c', threads, []],
}

# label: the shared objects that it needs, the lock's own first; none if it cannot be built
bench_locks = {
  'spinpark': [spinpark_lib],
  'preload': has_preload ? [preload_lib] : [],
  'mutex-preload': has_mutex_preload ? [mutex_lib] : [],
  'reporting': has_report ? [spinpark_lib, report_lib] : [],
}
foreach label : ['aix', 'hpux', 'posix']
  bench_locks += {label: [get_variable('fallback_libs', {}).get(label, [])]}
endforeach
foreach label, peer : bench_peers
  module = []
  if peer[1].found()
    module = shared_module('peer-' + label, 'peers' / peer[0],
      c_args: bench_args + peer[2],
      cpp_args: bench_args,
      dependencies: peer[1],
      override_options: bench_options,
      build_by_default: false,
    )
  endif
  bench_locks += {label: [module]}
endforeach

libm = cc.find_library('m', required: false)
bench_round = executable('bench-round',
  'cell.c', 'round/conditions.c', 'round/library.c', 'round/main.c', 'round/readers.c',
  'round/signals.c', 'round/worker.c',
  c_args: bench_args,
  include_directories: public_inc,
  dependencies: [threads, libm, cc.find_library('dl', required: false)],
  override_options: bench_options,
  build_by_default: false,
)

bench_needs = [bench_round]
quick_needs = [bench_round]
definitions = []
foreach label, targets : bench_locks
  built = []
  foreach target : targets
    built += target
  endforeach
  bench_needs += built
  if label in ['spinpark', 'mutex-preload', 'pthread_spin', 'pthread_mutex', 'adaptive_mutex']
    quick_needs += built
  endif
  definitions += '"@0@=@1@"'.format(label, built.length() > 0 ? built[0].full_path() : '')
endforeach
configure_file(output: 'bench_paths.h', configuration: {
  'BUILT_LIBRARIES': ', '.join(definitions),
  'ROUND_PROGRAM': '"@0@"'.format(bench_round.full_path()),
})

bench = executable('bench',
  'cell.c', 'contenders.c', 'main.c', 'output.c', 'race.c', 'suites.c',
  c_args: bench_args,
  dependencies: libm,
  override_options: bench_options,
  build_by_default: false,
)
bench_inline = executable('bench-inline', 'inline.c',
  c_args: bench_args,
  dependencies: spinpark_dep,
  override_options: bench_options,
  build_by_default: false,
)
alias_target('bench', bench, bench_inline, bench_needs)
alias_target('bench-quick', bench, quick_needs)
