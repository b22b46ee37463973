install_man('spinpark.1', 'spinpark.7')

# Each page, and the other functions that it describes.
pages = {
  'cond_wait': ['cond_init', 'cond_destroy', 'cond_wait_for', 'cond_wait_until', 'cond_signal',
    'cond_broadcast'],
  'lock': ['init', 'destroy', 'trylock', 'lock_for', 'lock_until', 'unlock', 'unlock_raced',
    'is_locked', 'now'],
  'on_stuck': [],
  'report': ['name'],
  'rwlock_rdlock': ['rwlock_init', 'rwlock_destroy', 'rwlock_tryrdlock', 'rwlock_rdlock_for',
    'rwlock_rdlock_until', 'rwlock_rdunlock', 'rwlock_wrlock', 'rwlock_trywrlock',
    'rwlock_wrlock_for', 'rwlock_wrlock_until', 'rwlock_wrunlock'],
  'set': ['get'],
  'stats': ['version'],
}
foreach page, aliases : pages
  install_man(f'spinpark_@page@.3')
  foreach alias : aliases
    install_symlink(f'spinpark_@alias@.3',
      pointing_to: f'spinpark_@page@.3',
      install_dir: get_option('mandir') / 'man3',
      install_tag: 'man',
    )
  endforeach
endforeach
