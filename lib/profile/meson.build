# The profiler: the recorder's shared object, and the wrappers that `spinpark record` preloads.

# What the command uses too.
format_sources = files('format/advice.c', 'format/cells.c', 'format/copy.c', 'format/families.c',
  'format/figures.c', 'format/launches.c', 'format/output.c', 'format/rows.c', 'format/save.c',
  'format/table.c')
self_sources = files('format/sightings.c', 'self/destination.c', 'self/json.c', 'self/snapshot.c',
  'self/symbols.c', 'self/table.c')

report_sources = format_sources + self_sources + files(
  '../os/linux/confine.c',
  'record/blame.c',
  'record/debt.c',
  'record/frame_rules.c',
  'record/index.c',
  'record/join.c',
  'record/locks.c',
  'record/mappings.c',
  'record/modules.c',
  'record/origins.c',
  'record/readable.c',
  'record/recorder.c',
  'record/samples.c',
  'record/sites.c',
  'record/stacks.c',
  'record/store.c',
  'record/unwind.c',
  'record/waits.c',
  'self/report.c',
)

watch_sources = glibc_sources + seccomp_sources + files(
  'watch/cond.c', 'watch/memory.c', 'watch/mutex.c', 'watch/retaking.c',
  'watch/rwlock.c', 'watch/semaphore.c', 'watch/spin.c', 'watch/watch.c', '../os/linux/i386.c')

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
  # A stack is taken through the recorder's own frames.
  compile_args: '-funwind-tables',
  link_args: cc.get_supported_link_arguments('-Wl,-Bsymbolic'),
)]
