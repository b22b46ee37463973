project('spinpark', 'c',
  version: '1.2.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: [
    'c_std=c99',
    'buildtype=debugoptimized',
    'warning_level=3',
    'pkgconfig.relocatable=true',
  ],
)

cc = meson.get_compiler('c')
threads = dependency('threads')
public_inc = include_directories('include')

subdir('arch')
subdir('lib')
subdir('tools')
subdir('docs/man')

has_tests = get_option('tests') and not meson.is_subproject()
if has_tests
  subdir('tests')
  subdir('tools/measure')
  subdir('tests/measure')
  if 'examples' in suites
    subdir('examples')
  endif
endif

summary({
  'CPU port': arch_name,
  'Waiters sleep on': os_name,
  'Spinlock preload': has_preload,
  'Mutex preload': has_mutex_preload,
  'Contention report': has_report,
  'Command': has_command,
  'spinpark record': has_record,
  'Profiles for pprof': has_pprof,
  'Versioned symbols': has_version_script,
  'Tests': has_tests,
  'Prefix': get_option('prefix'),
}, bool_yn: true)
