# The profiler: the recorder's shared object, and the wrappers that `spinpark record` preloads.

# What the command uses too.
recording_sources = files('format/cells.c', 'format/figures.c', 'format/launches.c')

report_sources = recording_sources + os_sources + files(
  '../base/log.c',
  '../base/text.c',
  'record/blame.c',
  'self/destination.c',
  'record/index.c',
  'record/join.c',
  'self/json.c',
  'record/locks.c',
  'record/modules.c',
  'record/origins.c',
  'self/output.c',
  'record/recorder.c',
  'self/report.c',
  'record/samples.c',
  'record/sites.c',
  'self/snapshot.c',
  'record/stacks.c',
  'record/store.c',
  'self/symbols.c',
  'self/table.c',
)

watch_sources = files('watch/exec.c', 'watch/mutex.c', 'watch/rwlock.c', 'watch/spin.c',
  'watch/watch.c')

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
