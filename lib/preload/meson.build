# Whether this target has a preload, from what sources, and libc's encoding for word/libc.h.
has_preload = true
preload_sources = files('pthread_spin.c')
libc_word_args = ['-DLIBC_FREE=1', '-DLIBC_HELD=0']
