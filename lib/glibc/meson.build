# For a library that wraps libc's functions (next.h). Put `glibc_link_args` before other scripts.
glibc_args = []
glibc_link_args = []

libc_macro = {}
foreach macro : ['__GLIBC__', '__BIONIC__', '__UCLIBC__']
  libc_macro += {macro: cc.get_define(macro, prefix: '#include <pthread.h>') != ''}
endforeach

reads_symbol_tables = (libc_macro['__GLIBC__'] and not libc_macro['__UCLIBC__']
  and host_machine.cpu_family() not in ['parisc', 'ia64'])
glibc_sources = files('exec.c', 'heirs.c', 'looked_up.c') + (reads_symbol_tables
  ? files('next_by_tables.c', 'symbols.c') : files('next_by_loader.c'))

# For a library that must survive the program's seccomp filters (seccomp.h).
seccomp_sources = cc.has_header('linux/seccomp.h') ? files('filter.c', 'seccomp.c') : []

binds_to_version = '''
  __asm__(".symver old_signal,pthread_cond_signal@" "@0@");
  int old_signal(void *);
  int main(void) { return old_signal(0); }'''
foreach version : libc_macro['__GLIBC__'] ? ['2.2.5', '2.0', '2.2', '2.3'] : []
  old = 'GLIBC_' + version
  if cc.links(binds_to_version.format(old), dependencies: threads, name: 'conditions of ' + old)
    configure_file(input: 'versions.map.in', output: 'versions.map', configuration: {'OLD': old})
    glibc_args = ['-DGLIBC_OLD_COND_VERSION="@0@"'.format(old)]
    glibc_link_args = ['-Wl,--version-script=' + meson.current_build_dir() / 'versions.map']
    break
  endif
endforeach
