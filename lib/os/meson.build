unix_files_sources = files('unix_files.c')
queue_sources = files('queue.c', 'unix.c') + unix_files_sources
back_end_sources = {
  'futex': files('futex.c', 'linux/clock.c', 'linux/confine.c', 'linux/notes.c', 'linux/files.c',
    'linux/i386.c', 'linux/policy.c'),
  'aix': files('aix.c') + queue_sources,
  'hpux': files('hpux.c') + queue_sources,
  'posix': files('posix.c') + queue_sources,
}

os_name = get_option('os')
if os_name == 'auto'
  os_name = {'linux': 'futex', 'android': 'futex', 'aix': 'aix'}.get(host_machine.system(), 'posix')
endif

system_header = {'futex': 'sys/auxv.h', 'aix': 'sys/thread.h', 'hpux': 'sys/pw.h'}.get(os_name, '')
if system_header != '' and not cc.has_header(system_header)
  error('os=@0@ needs <@1@>, which this system lacks; os=posix works on any Unix'.format(
    os_name, system_header))
endif
os_sources = back_end_sources[os_name]
