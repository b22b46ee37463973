foreach directory : ['model', 'bench']
  if directory in suites
    subdir(directory)
  endif
endforeach
