settings_sources = files('settings.c')
