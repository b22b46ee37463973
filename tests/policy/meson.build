policy_test = executable('policy_test', 'policy_test.c',
  include_directories: lib_inc,
  dependencies: support_dep,
)
test('policy', policy_test, suite: ['lock', 'policy'], timeout: 30)
