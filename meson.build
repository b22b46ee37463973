project('spinpark', 'c',
  version: '1.0.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c99', 'buildtype=debugoptimized', 'warning_level=3'],
)

cc = meson.get_compiler('c')
threads = dependency('threads')
public_inc = include_directories('include')

subdir('arch')
subdir('lib')
subdir('tools')
if get_option('tests') and not meson.is_subproject()
  subdir('tests')
  subdir('examples')
endif
