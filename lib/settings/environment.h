/* Settings from SPINPARK_* variables. */
#ifndef SPK_SETTINGS_ENVIRONMENT_H
#define SPK_SETTINGS_ENVIRONMENT_H

#include "schema.h"

/*
 * Chooses each good value, unless the program has already chosen that setting. Returns whether all
 * were good; with `complain`, each bad one gets a line. A set-ID program's environment is ignored.
 */
bool spk_read_environment(bool complain);

void spk_complain_of_name(struct span name);

#endif
