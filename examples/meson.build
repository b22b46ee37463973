# The README runs link.c against an installed copy too: see tests/install/readme.sh.
test('link', executable('link', 'link.c', dependencies: spinpark_dep), suite: 'examples')

foreach name : ['queue', 'cache']
  test(name, executable(name + '-c', name + '.c', dependencies: spinpark_dep), suite: 'examples')
endforeach

test('tune', executable('tune', 'tune.c', dependencies: spinpark_dep),
  env: {'SPINPARK_SPIN_MAX': '20us', 'SPINPARK_STRICT': 'on'},
  suite: 'examples',
)

if is_plain_build and add_languages('cpp', native: false, required: false)
  # Named `mutex`, the program would hide <mutex> from its own next build.
  test('mutex', executable('mutex-cxx', 'mutex.cpp', dependencies: spinpark_dep), suite: 'examples')
endif

if has_preload and is_plain_build
  test('preload', executable('preload', 'preload.c', dependencies: threads),
    env: {'LD_PRELOAD': preload_lib.full_path()},
    depends: preload_lib,
    suite: 'examples',
  )
endif

if host_machine.system() == 'linux'
  executable('bank', 'bank.c', dependencies: threads) # it hangs, and tests/install asks why
endif

subdir('postgres')
