native_arch = {
  'x86': 'x86',
  'x86_64': 'x86',
  'aarch64': 'aarch64',
  'ppc': 'ppc',
  'ppc64': 'ppc',
  'ia64': 'ia64',
  'parisc': 'hppa',
}.get(host_machine.cpu_family(), 'generic')

arch_name = get_option('arch') == 'auto' ? native_arch : get_option('arch')
if not import('fs').is_file(arch_name / 'arch.h')
  error('arch=@0@ names no directory under arch/; this CPU takes @1@'.format(arch_name, native_arch))
elif arch_name != native_arch and (arch_name != 'generic' or native_arch == 'hppa')
  error('arch=@0@ does not run on @1@, which takes @2@'.format(
    arch_name, host_machine.cpu_family(), native_arch))
endif

arch_args = []
arch_deps = []
if arch_name == 'generic'
  # Only its headers are used, so a cross compiler can take the build machine's.
  if not cc.has_header('atomic_ops.h')
    arch_deps += dependency('atomic_ops',
      not_found_message: 'arch=generic needs libatomic_ops (Debian: libatomic-ops-dev)',
    ).partial_dependency(compile_args: true, includes: true)
  endif
elif arch_name == 'aarch64'
  arch_args += cc.get_supported_arguments('-moutline-atomics')
elif arch_name == 'ppc'
  if not cc.compiles('void f(void) { __asm__("lwarx 3,0,4,1"); }', name: 'the lwarx hint')
    arch_args += '-DSPINPARK_NO_LWARX_HINT'
  endif
endif
if host_machine.system() == 'aix'
  arch_args += '-D_ALL_SOURCE'
endif

arch_dep = declare_dependency(
  include_directories: include_directories(arch_name),
  compile_args: arch_args,
  dependencies: arch_deps,
)
native_word = arch_name == 'hppa' ? 'sync/word/ldcw.h' : 'sync/word/native.h'
