# The report's own shared object.
report_sources = files(
  '../base/log.c',
  '../base/text.c',
  'destination.c',
  'json.c',
  'modules.c',
  'output.c',
  'readers.c',
  'registry.c',
  'report.c',
  'snapshot.c',
  'symbols.c',
  'table.c',
  'tally.c',
)

report_option = get_option('report').require(host_machine.system() == 'linux',
  error_message: 'the contention report needs Linux')
report_deps = []
has_report = true
foreach name : ['liburcu-bp', 'liburcu-cds']
  report_deps += dependency(name, version: '>=0.11', required: report_option, include_type: 'system')
  has_report = has_report and report_deps[-1].found()
endforeach

# pkg-config may describe another libc's or CPU's liburcu, as it does under musl-gcc or -m32.
if has_report
  has_report = cc.links('''
    #include <urcu/urcu-bp.h>
    int main(void) { urcu_bp_register_thread(); return 0; }
    ''', args: '-D_GNU_SOURCE', dependencies: report_deps, name: 'liburcu for this target')
  assert(has_report or not report_option.enabled(), 'liburcu does not link for this target')
endif

if has_report
  report_deps += declare_dependency(
    # See readers.c. musl needs no such help, and refuses it.
    compile_args: cc.get_define('__GLIBC__', prefix: '#include <limits.h>') == '' ? [] : [
      '-ftls-model=initial-exec',
    ],
    # By this name a second copy of the core finds the module that the first one loaded.
    link_args: '-Wl,-soname,libspinpark-report.so',
    # Some 32-bit CPUs add 64-bit counts in a library.
    dependencies: cc.sizeof('void *') == 4 ? cc.find_library('atomic', required: false) : [],
  )
endif
