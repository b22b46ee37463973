support_dep = declare_dependency(
  include_directories: include_directories('.'),
  compile_args: ['-D_GNU_SOURCE', '-DRELEASES_UNLOCKED=@0@'.format(arch_name == 'x86' ? 1 : 0)],
  dependencies: threads,
)

# For programs made of TEST() cases (cases.h): their main(), and a command that lists their names.
cases_main = files('cases.c')
list_cases = [find_program('sed'), '-n', 's/^TEST(\\(.*\\))$/\\1/p']

# Makes subject.h's lock a pthread_spinlock_t, in a program that is to run under the preload.
dlopen_dep = cc.find_library('dl', required: false)
preloaded_dep = declare_dependency(
  compile_args: '-DSUBJECT_PRELOADED',
  include_directories: public_inc,
  dependencies: dlopen_dep,
)
