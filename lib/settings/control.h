/* Lets threads choose and describe settings, one at a time. */
#ifndef SPK_SETTINGS_CONTROL_H
#define SPK_SETTINGS_CONTROL_H

#include "settings.h"

/* Puts a setting's new value into effect. Never called by two threads at once. */
typedef void apply_setting(enum setting_id id);

/* Reads the environment and applies every setting. Returns what spk_read_environment() does. */
bool spk_settings_start(bool complain, apply_setting *on_change);

/* As spinpark_set(). Before the start it only records the value, and leaves `*applied` alone. */
int spk_settings_change(const char *name, const char *value, enum setting_id *applied);

void spk_settings_after_fork(void);

/*
 * Where to print what this setting asks for: the present stderr if the program set it, and the
 * original one, or -1, if the environment did. Safe in the lock paths.
 */
int spk_stderr_for(enum setting_id id);

#endif
