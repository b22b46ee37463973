project('consumer', 'c')

executable('link', 'link.c', dependencies: dependency('spinpark', version: '>=1.0'))
