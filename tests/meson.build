# A directory may use what an earlier one defines.
directories = [
  'lock', 'inline', 'policy', 'settings', 'dropin', 'hosts', 'mutex', 'soak', 'stuck', 'report',
  'command', 'cure', 'hangs', 'seams', 'schedules', 'ports', 'cxx', 'install',
]

# The top-level meson.build enters the directories of the last three.
known_suites = directories + ['model', 'bench', 'examples']

suites = get_option('suites').length() > 0 ? get_option('suites') : known_suites
foreach suite : suites
  if suite not in known_suites
    error('-Dsuites: "@0@" is none of @1@'.format(suite, ', '.join(known_suites)))
  endif
endforeach
if 'schedules' in suites or 'model' in suites
  suites += 'seams'
endif
if 'ports' in suites or 'inline' in suites
  suites += 'lock'
endif

# Whether this build's programs mix with the machine's own, as tests that run other tools need.
is_plain_build = not meson.is_cross_build() and get_option('b_sanitize') == 'none'

# The suite `deep` takes long to repeat other checks at greater length, so it runs only if asked for.
add_test_setup('usual', exclude_suites: 'deep', is_default: true)
add_test_setup('all')

subdir('support')
foreach directory : directories
  if directory in suites
    subdir(directory)
  endif
endforeach
