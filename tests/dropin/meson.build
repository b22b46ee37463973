# What real programs do to their spinlocks. Each habit is written once, over support/subject.h,
# and runs under LD_PRELOAD and, where it applies, through the native API.
if os_name != 'futex'
  subdir_done()
endif

habits = files('forks.c', 'lost_threads.c', 'ownership.c', 'queues.c', 'scheduling.c', 'signals.c')
native_habits = files('lost_rwlock_waiters.c')
libc_habits = files('libc_encoding.c')
own_malloc_habits = files('footprint.c', 'own_malloc.c')
set_id_habits = files('set_id.c')
plugin_habits = files('plugins.c')

# A sanitizer has its own instructions, system calls, start-up, malloc and pthread_spin_*.
is_sanitized = get_option('b_sanitize') != 'none'
if not is_sanitized
  habits += files('instructions.c', 'lifetime.c', 'sandboxes.c')
endif
# ThreadSanitizer cannot see libc's own locking.
if not get_option('b_sanitize').contains('thread')
  libc_habits += files('foreign_code.c')
endif

dropin_support = static_library('dropin_support', cases_main, 'program.c', 'step.c',
  dependencies: support_dep,
)
dropin_dep = declare_dependency(
  link_whole: dropin_support,
  include_directories: public_inc,
  dependencies: [support_dep, dlopen_dep],
)

# Files that the cases load or run. One that this build cannot make is left out, and they skip.
fixtures = {
  'PLUGIN_LINKED': shared_module('plugin_linked', 'plugin.c',
    dependencies: [support_dep, spinpark_dep],
  ),
  'PLUGIN_STATIC': shared_module('plugin_static', 'plugin.c',
    link_with: spinpark_static,
    link_args: '-Wl,--exclude-libs,ALL',
    include_directories: public_inc,
    dependencies: support_dep,
  ),
}
if has_preload
  fixtures += {
    'PLUGIN_PTHREAD': shared_module('plugin_pthread', 'plugin.c',
      include_directories: public_inc,
      dependencies: [support_dep, preloaded_dep],
    ),
  }
endif
if is_plain_build and cc.links('int main(void) { return 0; }', args: '-fsanitize=thread',
                               name: 'ThreadSanitizer')
  sanitized = declare_dependency(
    compile_args: '-fsanitize=thread',
    link_args: '-fsanitize=thread',
    include_directories: public_inc,
    dependencies: [support_dep, dlopen_dep],
  )
  fixtures += {'RACE_NATIVE': executable('race_native', 'race.c',
    dependencies: [sanitized, spinpark_dep],
  )}
  if has_preload
    fixtures += {'RACE_PRELOADED': executable('race_preloaded', 'race.c',
      dependencies: [sanitized, preloaded_dep],
    )}
  endif
endif

# name: [sources, dependencies, whether it runs under LD_PRELOAD]
programs = {
  'native': [habits + native_habits + (is_sanitized ? [] : set_id_habits), [spinpark_dep], false],
  'native_malloc': [own_malloc_habits, [spinpark_dep], false],
  'static': [files('copies.c'), [declare_dependency(link_with: spinpark_static)], false],
  'host': [plugin_habits, [], false],
}
# The program's own copy is harder to find in these.
foreach way, flags : {
  'gapped': [[], '-Wl,-z,max-page-size=65536'],
  'fully_static': ['-DFULLY_STATIC', '-static'],
}
  if is_plain_build and libc_macro['__GLIBC__'] and cc.has_link_argument(flags[1])
    programs += {way: [files('copies.c'), [declare_dependency(
      link_with: spinpark_static, compile_args: flags[0],
      link_args: [flags[1], cc.get_supported_link_arguments('-Wl,--no-warnings')], # of dlopen()
    )], false]}
  endif
endforeach
if has_preload
  programs += {
    'preloaded': [habits + libc_habits + plugin_habits, [preloaded_dep], true],
    'preloaded_malloc': [own_malloc_habits, [preloaded_dep], true],
    'linked_with_preload': [
      files('libc_encoding.c') + set_id_habits,
      [preloaded_dep, declare_dependency(link_with: preload_lib)],
      false,
    ],
  }
endif

foreach way, recipe : programs
  if is_sanitized and way not in ['native', 'host', 'preloaded']
    continue
  endif
  program = executable('dropin_' + way, recipe[0],
    dependencies: [dropin_dep, recipe[1]],
    build_rpath: meson.project_build_root() / 'lib', # a set-ID program ignores $ORIGIN
  )
  variables = recipe[2] ? {'LD_PRELOAD': preload_lib.full_path()} : {}
  needs = recipe[2] ? [preload_lib] : []
  foreach variable, fixture : fixtures
    variables += {variable: fixture.full_path()}
    needs += fixture
  endforeach
  foreach name : run_command(list_cases, recipe[0], check: true).stdout().split()
    test(way + '.' + name, program,
      args: name, env: variables, depends: needs, suite: 'dropin', timeout: 60,
    )
  endforeach
endforeach
