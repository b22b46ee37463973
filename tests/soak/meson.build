# Seconds here, and any length by hand: see `soak_native --help`.
soak_sources = files('mischief.c', 'primitives.c', 'soak.c', 'work.c')
soaks = {'native': [spinpark_dep, {}, []]}
if has_preload
  soaks += {'preloaded': [preloaded_dep, {'LD_PRELOAD': preload_lib.full_path()}, preload_lib]}
endif

foreach way, recipe : soaks
  soak = executable('soak_' + way, soak_sources, dependencies: [support_dep, recipe[0]])
  foreach name, options : {'soak': [], 'soak_without_rescue': ['--no-rescue']}
    test(way + '.' + name, soak,
      args: ['--seconds', '2', options], env: recipe[1], depends: recipe[2],
      suite: 'soak', timeout: 120,
    )
  endforeach
endforeach
