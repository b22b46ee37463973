support_dep = declare_dependency(
  include_directories: include_directories('.'),
  compile_args: '-D_GNU_SOURCE',
  dependencies: threads,
)
