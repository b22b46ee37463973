# The values alone, for programs that run the lock without the rest of the library.
settings_store_sources = files('settings.c')
settings_sources = settings_store_sources + files('../say.c', '../text.c')
