# The published figures are for the default lock word and first attempt.
if not has_fibers or meson.is_cross_build() or native_word != 'sync/word/native.h' or get_option('read_first') == 'true'
  subdir_done()
endif

model = executable('model',
  files('history.c', 'kernel.c', 'machine.c', 'memory.c', 'model.c', 'scheduler.c'),
  core_sources, preload_sources, fiber_sources,
  c_args: lib_args + ['-DLIBC_FREE=1', '-DLIBC_HELD=0'], # glibc's word on x86
  include_directories: lib_inc,
  dependencies: [seams_dep, support_dep, libc_deps],
  link_args: '-no-pie', # the library hashes addresses, and a run must repeat
  override_options: ['optimization=2'],
  sources: unix_files_sources,
)
