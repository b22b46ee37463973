policy_test_sources = files('budget.c', 'handoffs.c', 'notes.c', 'spinners.c')
policy_test = executable('policy_test', cases_main, policy_test_sources,
  c_args: lib_args,
  link_with: spinpark_static,
  include_directories: lib_inc,
  dependencies: [lib_deps, support_dep],
)
foreach name : run_command(list_cases, policy_test_sources, check: true).stdout().split()
  test(name, policy_test, args: name, suite: ['lock', 'policy'], timeout: 30)
endforeach
