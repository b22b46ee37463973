# Whether this target has a preload, from what sources, and in which encoding of the word.
preload_sources = files('pthread_spin.c')
aix_word_args = ['-DSPINPARK_PRELOAD_WORD="sync/word/aix.h"']
libc_word_args = []

# glibc uses a whole word, 0 or 1, on these. On SPARC and SuperH it uses one byte of it.
glibc_zero_is_free = [
  'aarch64', 'alpha', 'arm', 'ia64', 'loongarch64', 'mips', 'mips64', 'ppc', 'ppc64',
  'riscv32', 'riscv64', 's390', 's390x',
]

if host_machine.system() == 'aix' and os_name == 'aix'
  libc_word_args = aix_word_args
elif (host_machine.system() != 'linux' or arch_name == 'hppa'
    or libc_macro['__BIONIC__'] or libc_macro['__UCLIBC__'])
  # No compare-and-swap, or an encoding that word/libc.h does not know.
elif not libc_macro['__GLIBC__']
  # musl, which has no macro of its own.
  libc_word_args = ['-DLIBC_FREE=0',
    '-DLIBC_HELD=' + cc.get_define('EBUSY', prefix: '#include <errno.h>')]
elif host_machine.cpu_family() in ['x86', 'x86_64']
  libc_word_args = ['-DLIBC_FREE=1', '-DLIBC_HELD=0']
elif host_machine.cpu_family() in glibc_zero_is_free
  libc_word_args = ['-DLIBC_FREE=0', '-DLIBC_HELD=1']
endif

has_preload = libc_word_args.length() > 0

# With these, a preload survives the seccomp filters of its program.
confined_sources = (os_name == 'futex' and reads_symbol_tables and seccomp_sources.length() > 0
  ? files('confined.c') + seccomp_sources + glibc_sources : [])

# glibc 2.32 or later. musl's condition variables requeue onto its mutex, in another protocol.
mutex_preload_sources = files('c11.c', 'libc.c', 'old_cond.c', 'other_mutexes.c', 'pthread_cond.c',
  'pthread_mutex.c', 'pthread_rwlock.c', 'replacing.c', '../glibc/redirect.c')
mutex_preload_args = ['-funwind-tables'] # a cancelled thread unwinds through a condition wait
# Instrumented code cannot run while the loader relocates.
mutex_preload_args += (cc.has_function_attribute('ifunc') and get_option('b_sanitize') == 'none'
  ? ['-DREDIRECTS_AT_RELOCATION'] : [])
has_mutex_preload = (has_preload and confined_sources.length() > 0
  and cc.has_header('sys/single_threaded.h'))
