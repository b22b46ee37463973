policy_tests = {
  'policy': files('policy_test.c'),
  'timing': files('timing_test.c', '../../lib/wait/backoff.c', '../../lib/wait/quantum.c') + settings_store_sources,
}
foreach name, sources : policy_tests
  program = executable(name + '_test', sources,
    include_directories: lib_inc,
    dependencies: [arch_dep, support_dep],
  )
  # AddressSanitizer's fake stacks would give each function a shard of its own.
  test(name, program, suite: ['lock', 'policy'], timeout: 30,
    env: {'ASAN_OPTIONS': 'detect_stack_use_after_return=0'},
  )
endforeach
