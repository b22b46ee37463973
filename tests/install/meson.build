test('README', find_program('readme.sh'), suite: 'install')
test('bootstrap', find_program('bootstrap.sh'), suite: 'install')

if not (is_plain_build and has_preload and has_command)
  subdir_done()
endif

test('manual pages', find_program('manual.sh'), args: spinpark_command, suite: 'install')

# The baseline is that of 64-bit Linux.
if has_version_script and cc.sizeof('void *') == 8
  abi = executable('abi', 'abi.c', dependencies: [spinpark_dep, support_dep])
  test('ABI', find_program('abi.sh'),
    args: [abi, spinpark_static, spinpark_lib, preload_lib],
    suite: 'install',
  )
endif

foreach origin : ['tarball', 'git']
  test('adoption from ' + origin, find_program('adopt.sh'),
    args: origin,
    suite: 'install',
    timeout: 300,
  )
endforeach

of_every_release = ['programs', 'stored_locks', 'exclusion'] + (has_record ? ['reports'] : [])
releases = {
  '1.0': ['d4f3478', of_every_release],
  '1.1': ['09fad23', of_every_release + 'conditions_and_rwlocks'],
}
foreach version, release : releases
  foreach name : release[1]
    test('@0@ of @1@'.format(name, version), find_program('upgrade.sh'),
      args: [name, release[0], spinpark_lib, spinpark_command],
      depends: preload_lib,
      suite: 'install',
      timeout: 300,
    )
  endforeach
endforeach

if has_mutex_preload and has_record
  test('systemd drop-ins', find_program('systemd.sh'),
    args: [spinpark_command, mutex_lib],
    depends: observe_lib,
    suite: 'install',
    timeout: 60,
  )
  test('Debian packages', find_program('packages.sh'), suite: 'install', timeout: 300)
endif
