policy_tests = {
  'policy': files('policy_test.c'),
  'timing': files('timing_test.c', '../../lib/pace.c', '../../lib/turn.c') + settings_store_sources,
}
foreach name, sources : policy_tests
  program = executable(name + '_test', sources,
    include_directories: lib_inc,
    dependencies: [arch_dep, support_dep],
  )
  test(name, program, suite: ['lock', 'policy'], timeout: 30)
endforeach
