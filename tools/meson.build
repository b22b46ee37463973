# The command reads ELF headers and relies on LD_PRELOAD.
has_command = cc.has_header('elf.h')
has_record = false
has_outside = false
has_pprof = false
if not has_command
  subdir_done()
endif

# The way from bindir to libdir, which stays true when the prefix is moved.
bin_parts = (get_option('prefix') / get_option('bindir')).split('/')
lib_parts = (get_option('prefix') / get_option('libdir')).split('/')
common = 0
foreach part : bin_parts
  if common == lib_parts.length() or part != lib_parts[common]
    break
  endif
  common += 1
endforeach
libdir_from_bindir = '.'
foreach i : range(bin_parts.length() - common)
  libdir_from_bindir = libdir_from_bindir / '..'
endforeach
foreach i : range(common, lib_parts.length())
  libdir_from_bindir = libdir_from_bindir / lib_parts[i]
endforeach

# The libraries behind record, report and top, which -Dreport=disabled leaves out too.
# pkg-config may describe another libc's or CPU's, as it does under musl-gcc or -m32.
verbs_option = get_option('report').disabled() ? get_option('report') : false
jansson_dep = dependency('jansson', version: '>=2.13', required: verbs_option,
  include_type: 'system')
libdw_dep = dependency('libdw', required: verbs_option, include_type: 'system')
demangler_dep = cc.find_library('iberty', required: verbs_option)

report_lacks = []
if not (jansson_dep.found() and cc.has_function('json_object', dependencies: jansson_dep,
    prefix: '#include <errno.h>\n#include <jansson.h>'))
  report_lacks += 'Jansson'
endif
if not (demangler_dep.found() and cc.has_function('cplus_demangle', dependencies: demangler_dep))
  report_lacks += 'libiberty'
endif
record_lacks = report_lacks + (has_report ? [] : ['liburcu'])
if not (libdw_dep.found() and cc.has_function('dwfl_begin', dependencies: libdw_dep,
    prefix: '#include <errno.h>\n#include <elfutils/libdwfl.h>'))
  record_lacks += 'libdw'
endif
has_record = record_lacks.length() == 0

command_sources = files('command/common.c', 'command/inspect.c', 'command/launch.c',
  'command/main.c', 'command/paths.c', 'command/run.c', 'command/settings.c')
command_flags = common_args + ['-DLIBDIR_FROM_BINDIR="@0@"'.format(libdir_from_bindir)]
command_flags += has_mutex_preload ? ['-DHAS_MUTEX_PRELOAD'] : []
command_deps = lib_deps

if report_lacks.length() == 0
  command_sources += format_sources + files(
    'command/diff.c',
    'command/diff/changes.c',
    'command/diff/match.c',
    'command/diff/print.c',
    'command/report.c',
    'command/render/culprits.c',
    'command/render/fields.c',
    'command/render/flame_graph.c',
    'command/render/folded.c',
    'command/render/load.c',
    'command/render/names.c',
    'command/render/remarks.c',
    'command/render/sampled.c',
    'command/render/table.c',
    'command/render/wrappers.c',
  )
  # One string for each line, since C99 promises only short ones.
  script = import('fs').read('command/render/flame_graph.js')
  foreach special : ['\\', '"', '?']
    script = script.replace(special, '\\' + special)
  endforeach
  command_sources += configure_file(
    input: 'command/render/flame_graph_script.c.in',
    output: 'flame_graph_script.c',
    configuration: {'LINES': script.replace('\n', '\\n",\n"')},
  )
  command_deps += [jansson_dep, demangler_dep, wide_atomics_dep]

  subdir('command/pprof')
  command_sources += pprof_sources
  command_deps += pprof_deps
else
  command_flags += '-DREPORT_LACKS="@0@"'.format(', '.join(report_lacks))
endif

if has_record
  command_sources += self_sources + files(
    'command/feed.c',
    'command/record.c',
    'command/top.c',
    'command/outside/calls.c',
    'command/outside/tasks.c',
    'command/recording/collect.c',
    'command/recording/conclude.c',
    'command/recording/copy.c',
    'command/recording/debug_info.c',
    'command/recording/holders.c',
    'command/recording/keeper.c',
    'command/recording/lookout.c',
    'command/recording/looks.c',
    'command/recording/module_files.c',
    'command/recording/namer.c',
    'command/recording/pending.c',
    'command/recording/recorded.c',
    'command/recording/retakers.c',
    'command/recording/save.c',
    'command/recording/share.c',
    'command/recording/stuck_waits.c',
    'command/recording/supervise.c',
  )
  command_deps += libdw_dep
else
  command_flags += '-DRECORD_LACKS="@0@"'.format(', '.join(record_lacks))
endif

# Looking at a process from outside takes knowledge of its CPU and its libc.
outside_lacks = record_lacks
if cc.get_define('__x86_64__') == '' or cc.sizeof('void *') != 8 or not cc.has_header('gnu/lib-names.h')
  outside_lacks += 'x86-64 and glibc'
endif
has_outside = outside_lacks.length() == 0
if has_outside
  command_sources += files(
    'command/why.c',
    'command/hang/confirm.c',
    'command/hang/describe.c',
    'command/hang/locks.c',
    'command/hang/print.c',
    'command/hang/survey.c',
    'command/hang/verdict.c',
    'command/outside/attach.c',
    'command/outside/capture.c',
    'command/outside/core.c',
    'command/outside/images.c',
    'command/outside/lock_calls.c',
    'command/outside/members.c',
    'command/outside/naming.c',
    'command/outside/probe.c',
    'command/outside/runtimes.c',
    'command/outside/sampled_report.c',
    'command/outside/sampler.c',
    'command/outside/space.c',
    'command/outside/symbols.c',
    'command/outside/tally.c',
    'command/outside/target.c',
    'command/outside/waits.c',
    'command/outside/watched.c',
    'command/recording/holder_stack.c',
  )
else
  command_sources += files('command/lacking.c')
  command_sources += has_record ? files('command/outside/no_sampler.c') : []
  command_flags += '-DOUTSIDE_LACKS="@0@"'.format(', '.join(outside_lacks))
endif

# It takes only the settings from the archive. Without init.c, they do not apply to itself.
spinpark_command = executable('spinpark', command_sources,
  c_args: command_flags,
  include_directories: lib_inc,
  dependencies: command_deps,
  link_with: spinpark_static,
  install: true,
)

install_data('command/completion.bash',
  rename: 'spinpark',
  install_dir: get_option('datadir') / 'bash-completion/completions',
)
