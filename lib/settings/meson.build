# The values alone, for programs that run the lock without the rest of the library.
settings_store_sources = files('settings.c')
# The parser alone.
settings_parser_sources = files('../base/text.c', 'parse.c', 'schema.c')
settings_sources = settings_store_sources + settings_parser_sources + files(
  '../base/log.c',
  '../base/stderr.c',
  'choices.c',
  'control.c',
  'environment.c',
)
