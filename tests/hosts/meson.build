# What hosts do around the library: replaced functions, reused descriptors, sandboxes and checkers.
if os_name != 'futex' or get_option('b_sanitize') != 'none'
  subdir_done()
endif

# The first column of the manual's table, as "SYS_futex,SYS_getcpu,".
documented_calls = run_command('sed', '-n',
  '/^## System calls on Linux/,$s/^| `\\([a-z_]*\\)`.*/SYS_\\1,/p',
  files('../../docs/guarantees.md'),
  check: true,
).stdout().split()

# Where time has two sizes, the calls and functions that take one have other names.
host_cases = files('clock.c') + (cc.sizeof('long') == 8 ? files('allow_list.c') : [])
# name: [sources, whether it runs under LD_PRELOAD]
native_cases = files('full_stderr.c', 'orphans.c') + (cc.sizeof('long') == 8 ? files('kernel.c') : [])
programs = {'native': [host_cases + native_cases, false]}
if has_preload
  programs += {'preloaded': [host_cases, true]}
endif
if is_plain_build and cc.sizeof('long') == 8
  programs += {'native_replaced': [files('replaced.c'), false]}
  if has_preload
    programs += {'preloaded_replaced': [files('replaced.c'), true]}
  endif
endif

foreach way, recipe : programs
  program = executable('hosts_' + way, cases_main, recipe[0],
    c_args: '-DDOCUMENTED_CALLS=' + ''.join(documented_calls),
    dependencies: [support_dep, dlopen_dep, recipe[1] ? preloaded_dep : spinpark_dep],
    export_dynamic: true,
  )
  foreach name : run_command(list_cases, recipe[0], check: true).stdout().split()
    test(way + '.' + name, program, args: name, suite: 'hosts', timeout: 60,
      env: recipe[1] ? {'LD_PRELOAD': preload_lib.full_path()} : {},
      depends: recipe[1] ? preload_lib : [],
    )
  endforeach
endforeach

if not has_preload or not is_plain_build
  subdir_done()
endif

renamed_dep = declare_dependency(
  compile_args: ['-include', 'spinpark_pthread.h'],
  include_directories: public_inc,
  dependencies: [support_dep, dlopen_dep],
)
hosts = [
  executable('host', 'host.c', dependencies: [support_dep, dlopen_dep]),
  executable('linked_host', 'host.c', dependencies: renamed_dep, link_with: spinpark_lib),
  executable('static_host', 'host.c', dependencies: renamed_dep, link_with: spinpark_static),
]
guest_script = find_program('guest.sh')
foreach name : run_command('sed', '-n', 's/() {$//p', files('guest.sh'), check: true).stdout().split()
  test(name, guest_script, args: [name, hosts, preload_lib], suite: 'hosts', timeout: 120)
endforeach

sharing = {
  'sources': 'sharing.c',
  'dependencies': [spinpark_dep, support_dep],
  'override_options': ['debug=true', 'optimization=0'],
}
sharers = [executable('sharing', kwargs: sharing)]
if cc.links('int main(void) { return 0; }', args: '-fsanitize=thread', name: 'ThreadSanitizer')
  sharers += executable('sharing_sanitized',
    c_args: '-fsanitize=thread',
    link_args: '-fsanitize=thread',
    kwargs: sharing,
  )
endif
sharing_script = find_program('sharing.sh')
foreach name : run_command('sed', '-n', 's/() {$//p', files('sharing.sh'), check: true).stdout().split()
  test(name, sharing_script, args: [name, sharers], suite: 'hosts', timeout: 120)
endforeach
