if is_variable('model')
  foreach name : ['mechanics', 'history', 'targets', 'tiny-holds', 'readers']
    test(name, find_program('model.sh'), args: [model, name], suite: 'model', timeout: 600)
  endforeach
elif 'model' in suites
  test('model', find_program('sh'), suite: 'model',
    args: ['-c', 'echo "skipped: the model needs a plain x86-64 or AArch64 build" >&2; exit 77'])
endif

if is_variable('bench')
  broken_lock = shared_module('peer-broken', 'broken_lock.c', build_by_default: false)
  test('benchmark', find_program('bench.sh'),
    args: [bench, broken_lock],
    depends: bench_needs,
    suite: 'bench',
    timeout: 120,
  )
endif
