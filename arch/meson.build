arch_name = 'x86'
arch_dep = declare_dependency(include_directories: include_directories(arch_name))
native_word = 'word/native.h'
