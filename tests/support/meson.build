support_dep = declare_dependency(
  include_directories: include_directories('.'),
  compile_args: '-D_GNU_SOURCE',
  dependencies: threads,
)

# For programs made of TEST() cases (cases.h): their main(), and a command that lists their names.
cases_main = files('cases.c')
list_cases = [find_program('sed'), '-n', 's/^TEST(\\(.*\\))$/\\1/p']
