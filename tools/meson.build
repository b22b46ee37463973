# The command reads ELF headers and relies on LD_PRELOAD.
has_command = cc.has_header('elf.h')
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

# It takes only the settings from the archive. Without init.c, they do not apply to itself.
spinpark_command = executable('spinpark',
  files('command/common.c', 'command/inspect.c', 'command/main.c', 'command/paths.c',
    'command/run.c', 'command/settings.c'),
  c_args: common_args + ['-DLIBDIR_FROM_BINDIR="@0@"'.format(libdir_from_bindir)],
  include_directories: lib_inc,
  dependencies: lib_deps,
  link_with: spinpark_static,
  install: true,
)
