if not has_outside or not has_mutex_preload or not is_plain_build
  subdir_done()
endif

hang_scenes = []
foreach name, flags : {
  'scenes': ['-O2', '-fno-optimize-sibling-calls'],
  'scenes_unoptimised': ['-O0'], # its frames are found by a register that /proc does not show
}
  hang_scenes += executable(name, 'scenes.c',
    c_args: flags + '-g',
    dependencies: [spinpark_dep, support_dep],
  )
endforeach

without_probes = executable('without_probes', 'without_probes.c', dependencies: support_dep)

foreach script : ['why.sh', 'sampling.sh', 'stuck.sh']
  cases = run_command('sed', '-n', 's/^test_\\(.*\\)() {$/\\1/p', files(script), check: true)
  foreach name : cases.stdout().split()
    test(name, find_program(script),
      args: [name, spinpark_command, hang_scenes[0]],
      depends: [hang_scenes, without_probes, observe_lib, mutex_lib],
      suite: 'hangs',
      timeout: 120,
    )
  endforeach
endforeach
