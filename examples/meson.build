subdir('postgres')
