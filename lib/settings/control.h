/* Puts settings into effect: at start, and through spinpark_set(). */
#ifndef SPK_SETTINGS_CONTROL_H
#define SPK_SETTINGS_CONTROL_H

#include <stdbool.h>

/* Returns what spk_read_environment() does. Until then spinpark_set() only records its values. */
bool spk_settings_start(bool complain);

void spk_settings_after_fork(void);

#endif
