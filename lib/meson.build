subdir('os')
subdir('settings')
subdir('glibc')
subdir('preload')
subdir('profile')

lib_inc = [public_inc, include_directories('.')]
libc_deps = [threads, dependency('dl', required: false)]
lib_deps = [arch_dep, libc_deps]

# What every build of the library needs, whatever its port and back end.
common_args = ['-D_GNU_SOURCE', '-DSPINPARK_VERSION="@0@"'.format(meson.project_version())]
lib_args = common_args + [
  '-DSPINPARK_NATIVE_WORD="@0@"'.format(native_word),
  '-DSPINPARK_LIBDIR="@0@"'.format(get_option('prefix') / get_option('libdir')),
]
if get_option('read_first') != 'auto'
  lib_args += '-DSPINPARK_READ_FIRST=@0@'.format(get_option('read_first') == 'true' ? 1 : 0)
endif
if get_option('b_sanitize').contains('thread')
  lib_args += '-DSPINPARK_INSTRUMENTED'
endif
# A copy of the library learns that another has replaced it by asking for its own functions.
lib_args += cc.get_supported_arguments('-fsemantic-interposition')

# nodelete: threads may be asleep in the library, or watched by it, when a plugin is unloaded.
# now: no lock call enters the dynamic linker, which a signal handler could not afford.
link_args = cc.get_supported_link_arguments('-Wl,-z,nodelete', '-Wl,-z,now')

version_script = files('package/spinpark.map')
version_arg = '-Wl,--version-script=' + meson.current_source_dir() / 'package/spinpark.map'
# Newer linkers refuse a script whose symbols the probe does not define, unless told.
has_version_script = (cc.has_link_argument(version_arg)
  or cc.has_multi_link_arguments('-Wl,--undefined-version', version_arg))
api_link_args = link_args + (has_version_script ? [version_arg] : [])

wait_sources = files('wait/backoff.c', 'wait/budget.c', 'wait/park.c', 'wait/slow_path.c',
  'wait/spin.c', 'wait/spinners.c', 'wait/yield.c')
diag_sources = files('diag/counters.c', 'diag/observer.c', 'diag/owners.c', 'diag/site.c',
  'diag/stuck.c', 'diag/verbose.c')
# Everything but the back end.
core_sources = (files('init.c', 'native.c', 'native_rwlock.c', 'base/loader.c', 'os/copies.c',
  'sync/reader_table.c') + diag_sources + wait_sources + settings_sources)

spinpark_static = static_library('spinpark', core_sources, os_sources,
  c_args: lib_args,
  include_directories: lib_inc,
  dependencies: lib_deps,
  gnu_symbol_visibility: 'hidden',
  pic: true,
  install: true,
)
spinpark_lib = shared_library('spinpark',
  objects: spinpark_static.extract_all_objects(recursive: false),
  dependencies: lib_deps,
  link_args: api_link_args,
  link_depends: version_script,
  version: meson.project_version(),
  install: true,
)
spinpark_dep = declare_dependency(
  link_with: spinpark_lib,
  include_directories: public_inc,
  dependencies: threads,
)

# These are built here so that they lie beside the library, in the build tree as when installed.
if has_preload
  preload_lib = shared_library('spinpark-preload', preload_sources, confined_sources,
    c_args: lib_args + glibc_args + libc_word_args + cc.get_supported_arguments('-funwind-tables'),
    include_directories: lib_inc,
    dependencies: lib_deps,
    objects: spinpark_static.extract_all_objects(recursive: false),
    link_args: glibc_link_args + api_link_args,
    link_depends: version_script,
    gnu_symbol_visibility: 'hidden',
    install: true,
  )
endif
if has_mutex_preload
  mutex_lib = shared_library('spinpark-mutex', mutex_preload_sources,
    c_args: lib_args + glibc_args + mutex_preload_args,
    include_directories: lib_inc,
    dependencies: lib_deps,
    objects: preload_lib.extract_all_objects(recursive: true),
    link_args: glibc_link_args + api_link_args,
    link_depends: version_script,
    gnu_symbol_visibility: 'hidden',
    install: true,
  )
endif
if has_report
  report_lib = shared_library('spinpark-report', report_sources,
    c_args: lib_args,
    include_directories: lib_inc,
    dependencies: lib_deps + report_deps,
    link_with: spinpark_static, # for its clock, text and messages
    link_args: link_args,
    gnu_symbol_visibility: 'hidden',
    install: true,
  )
  observe_lib = shared_library('spinpark-observe', watch_sources,
    c_args: lib_args + glibc_args + cc.get_supported_arguments('-fno-plt', '-funwind-tables'),
    include_directories: lib_inc,
    dependencies: lib_deps,
    link_with: report_lib,
    link_args: glibc_link_args + link_args,
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_rpath: '$ORIGIN',
  )
endif

subdir('package')
