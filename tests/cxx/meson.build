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
  has_cxx20 = meson.get_compiler('cpp').has_argument('-std=c++20')
  foreach name : ['condition_variable', 'shared_mutex']
    foreach standard : ['c++11', has_cxx20 ? 'c++20' : 'c++17']
      test(name + ' in ' + standard,
        executable(name + '-' + standard, name + '.cpp',
          dependencies: [spinpark_dep, support_dep],
          override_options: ['cpp_std=' + standard],
        ),
        suite: 'cxx',
        timeout: 60,
      )
    endforeach
  endforeach
  test('mutex with its uncontended paths inlined',
    executable('mutex-inline', 'mutex.cpp',
      cpp_args: '-DSPINPARK_INLINE',
      dependencies: [spinpark_dep, support_dep],
    ),
    suite: 'cxx',
    timeout: 60,
  )
  # As on AIX and 32-bit Arm.
  if meson.get_compiler('cpp').has_argument('-mlong-double-64')
    test('mutex where long double is double',
      executable('mutex-double', 'mutex.cpp',
        cpp_args: '-mlong-double-64',
        dependencies: [spinpark_dep, support_dep],
      ),
      suite: 'cxx',
      timeout: 60,
    )
  endif
endif

test('thread-safety annotations', find_program('annotations.sh'), suite: 'cxx', timeout: 60)
