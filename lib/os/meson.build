os_name = 'futex'
os_sources = files('futex.c')
