if not has_command or not has_preload or not is_plain_build
  subdir_done()
endif

command_args = [
  spinpark_command,
  preload_lib,
  executable('whose_lock', 'whose_lock.c', dependencies: [support_dep, dependency('dl')]),
  libdir_from_bindir,
]
if cc.has_link_argument('-static')
  command_args += executable('static', 'whose_lock.c', c_args: '-DSTATIC', link_args: '-static')
endif

command_script = find_program('command.sh')
foreach name : run_command('sed', '-n', 's/() {$//p', files('command.sh'), check: true).stdout().split()
  test(name, command_script, args: [name] + command_args, suite: 'command', timeout: 60)
endforeach
