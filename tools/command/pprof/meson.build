protoc = find_program('protoc-c', required: false, native: true)
protobuf_dep = dependency('libprotobuf-c', required: false, include_type: 'system')
zlib_dep = dependency('zlib', required: false, include_type: 'system')

has_pprof = protoc.found() and protobuf_dep.found() and zlib_dep.found() and cc.links('''
    #include <protobuf-c/protobuf-c.h>
    #include <zlib.h>
    int main(void) { return protobuf_c_version() == zlibVersion(); }''',
  dependencies: [protobuf_dep, zlib_dep], name: 'protobuf-c and zlib for this target')

if not has_pprof
  pprof_sources = files('lacking.c')
  pprof_deps = []
  subdir_done()
endif

pprof_messages = custom_target('pprof_messages',
  input: 'profile.proto',
  output: ['profile.pb-c.c', 'profile.pb-c.h'],
  command: [protoc, '--c_out=@OUTDIR@', '-I@CURRENT_SOURCE_DIR@', '@INPUT@'],
)
pprof_sources = [files('contentions.c', 'pprof.c'), pprof_messages]
pprof_deps = [protobuf_dep, zlib_dep]
