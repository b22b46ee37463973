# The README runs these three against an installed copy too: see tests/install/readme.sh.
test('link', executable('link', 'link.c', dependencies: spinpark_dep), suite: 'examples')

if has_preload and is_plain_build
  test('preload', executable('preload', 'preload.c', dependencies: threads),
    env: {'LD_PRELOAD': preload_lib.full_path()},
    depends: preload_lib,
    suite: 'examples',
  )
endif

subdir('postgres')
