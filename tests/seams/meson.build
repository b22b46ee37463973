# Stands in for arch_dep, for harnesses that run the library's source under their own scheduler.
seams_dep = declare_dependency(include_directories: include_directories('.'))
fiber_sources = files('fiber.c')

# Sanitizers cannot follow a fiber from stack to stack.
has_fibers = (
  host_machine.cpu_family() in ['x86_64', 'aarch64']
  and host_machine.system() == 'linux'
  and cc.sizeof('void *') == 8
  and get_option('b_sanitize') == 'none'
)
