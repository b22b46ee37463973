# Only the adapter is tested here. build.sh and check.sh try it in the real server.
server_headers = '/usr/include/postgresql/15/server'

if is_plain_build and import('fs').exists(server_headers / 'storage/s_lock.h')
  # The compiler finds this adapted copy ahead of the original. Linters need it before any build.
  run_command('sh', '-c', 'mkdir -p "$0" && cp "$1" "$0" && "$2" "$0"',
    meson.current_build_dir() / 'storage',
    files(server_headers / 'storage/s_lock.h', 'adapt.sh', 's_lock_spinpark.h'),
    check: true,
  )
  adapter_test = executable('adapter_test', 'adapter_test.c',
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
