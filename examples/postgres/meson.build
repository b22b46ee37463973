# Only the adapter is tested here. build.sh and check.sh try it in the real server.
server_headers = '/usr/include/postgresql/15/server'

if is_plain_build and import('fs').exists(server_headers / 'storage/s_lock.h')
  subdir('storage')
  adapter_test = executable('adapter_test', 'adapter_test.c', adapted_header,
    include_directories: include_directories(server_headers, is_system: true),
    dependencies: [spinpark_dep, support_dep],
  )
  test('postgres-adapter', adapter_test, suite: 'examples', timeout: 120)
else
  test('postgres-adapter', find_program('sh'),
    args: ['-c', 'echo "skipped: needs a plain build and postgresql-server-dev-15" >&2; exit 77'],
    suite: 'examples',
  )
endif
