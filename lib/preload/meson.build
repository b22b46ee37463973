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

# glibc 2.32 or later. musl's condition variables requeue onto its mutex, in another protocol.
mutex_preload_sources = files('pthread_mutex.c')
has_mutex_preload = (has_preload and os_name == 'futex' and reads_symbol_tables
  and cc.has_header('sys/single_threaded.h'))
