# The cases of `lock` again with the uncontended paths inlined, and what is particular to that.
inline_sources = lock_test_sources + files('mixed.c')
inline_test = executable('inline_test', inline_sources,
  c_args: '-DSPINPARK_INLINE',
  dependencies: [spinpark_dep, support_dep],
)
foreach name : run_command(list_cases, inline_sources, check: true).stdout().split()
  test(name, inline_test, args: name, suite: 'inline', timeout: 60)
endforeach
