# The recorder's own shared object.

# What the command uses too.
recording_sources = files('cells.c', 'figures.c', 'launches.c')

report_sources = recording_sources + os_sources + files(
  '../base/log.c',
  '../base/text.c',
  'blame.c',
  'destination.c',
  'index.c',
  'join.c',
  'json.c',
  'locks.c',
  'modules.c',
  'origins.c',
  'output.c',
  'recorder.c',
  'report.c',
  'samples.c',
  'sites.c',
  'snapshot.c',
  'stacks.c',
  'store.c',
  'symbols.c',
  'table.c',
)

# Some 32-bit CPUs add 64-bit counts in a library.
wide_atomics_dep = cc.sizeof('void *') == 4 ? cc.find_library('atomic', required: false) : []

report_option = get_option('report').require(host_machine.system() == 'linux',
  error_message: 'the contention report needs Linux')
urcu_dep = dependency('liburcu-cds', version: '>=0.11', required: report_option,
  include_type: 'system')

# pkg-config may describe another libc's or CPU's liburcu, as it does under musl-gcc or -m32.
has_report = urcu_dep.found() and cc.links('''
  #include <errno.h>
  #include <urcu/rculfhash.h>
  int main(void) { return cds_lfht_destroy(0, 0); }
  ''', args: '-D_GNU_SOURCE', dependencies: urcu_dep, name: 'liburcu for this target')
assert(has_report or not report_option.enabled(), 'liburcu does not link for this target')

report_deps = [urcu_dep, wide_atomics_dep, declare_dependency(
  # See stacks.c.
  compile_args: '-funwind-tables',
  link_args: cc.get_supported_link_arguments('-static-libgcc', '-Wl,-Bsymbolic'),
)]
