# How other builds find the library: as a subproject, through pkg-config, and through CMake.

install_headers(
  '../../include/spinpark.h',
  '../../include/spinpark.hpp',
  '../../include/spinpark_inline.h',
  '../../include/spinpark_pthread.h',
)

meson.override_dependency('spinpark', declare_dependency(
  link_with: get_option('default_library') == 'static' ? spinpark_static : spinpark_lib,
  include_directories: public_inc,
  dependencies: threads,
))

pkgconfig = import('pkgconfig')
pkgconfig.generate(spinpark_lib,
  description: 'A lock that spins while spinning pays and sleeps in the kernel when it does not',
  libraries_private: libc_deps,
)

if has_preload
  # --as-needed would drop the preload from a program whose only spinlocks are in its libraries.
  keep_args = []
  restore_args = []
  if cc.has_link_argument('-Wl,--push-state,--no-as-needed,--pop-state')
    keep_args = ['-Wl,--push-state,--no-as-needed']
    restore_args = ['-Wl,--pop-state']
  endif
  pkgconfig.generate(
    name: 'spinpark-preload',
    description: 'spinpark in place of the pthread_spin_* functions',
    libraries: ['-L${libdir}'] + keep_args + ['-lspinpark-preload'] + restore_args,
  )
endif

cmake_dir = get_option('libdir') / 'cmake/spinpark'
cmake_values = {
  'VERSION': meson.project_version(),
  'MAJOR': meson.project_version().split('.')[0],
  'POINTER_SIZE': cc.sizeof('void *'),
  'LIBDIR': get_option('prefix') / get_option('libdir'),
  'INCLUDEDIR': get_option('prefix') / get_option('includedir'),
  'SHARED': import('fs').name(spinpark_lib.full_path()),
  'STATIC': import('fs').name(spinpark_static.full_path()),
}
foreach file : ['spinpark-config.cmake', 'spinpark-config-version.cmake']
  configure_file(input: file + '.in', output: file,
    configuration: cmake_values,
    format: 'cmake@',
    install_dir: cmake_dir,
  )
endforeach
