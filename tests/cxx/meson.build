if add_languages('cpp', native: false, required: false)
  foreach standard : ['c++11', 'c++17']
    test('mutex in ' + standard,
      executable('mutex-' + standard, 'mutex.cpp',
        dependencies: [spinpark_dep, support_dep],
        override_options: ['cpp_std=' + standard],
      ),
      suite: 'cxx',
      timeout: 60,
    )
  endforeach
endif

test('thread-safety annotations', find_program('annotations.sh'), suite: 'cxx', timeout: 60)
