if not has_record or not is_plain_build
  subdir_done()
endif

foreach script : ['completion.sh', 'diff.sh', 'flame_graph.sh'] + (has_pprof ? ['pprof.sh'] : [])
  cases = run_command('sed', '-n', 's/^test_\\(.*\\)() {$/\\1/p', files(script), check: true)
  foreach name : cases.stdout().split()
    test(name, find_program(script),
      args: [name, spinpark_command],
      depends: observe_lib,
      suite: 'cure',
      timeout: 120,
    )
  endforeach
endforeach
