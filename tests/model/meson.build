if not has_fibers or native_word != 'word/native.h'
  subdir_done()
endif

model = executable('model',
  files('history.c', 'kernel.c', 'machine.c', 'memory.c', 'model.c', 'scheduler.c'),
  core_sources, fiber_sources,
  c_args: lib_args,
  include_directories: lib_inc,
  dependencies: [seams_dep, support_dep],
  override_options: ['optimization=2'],
)
