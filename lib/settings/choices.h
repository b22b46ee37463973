/*
 * What the environment and the program have chosen, and the values in force that follow from it.
 * Callers take turns; only setting() may run beside them.
 */
#ifndef SPK_SETTINGS_CHOICES_H
#define SPK_SETTINGS_CHOICES_H

#include "parse.h"

/* Takes a value that parsed without a problem. An unset one restores the default. */
void spk_choose(enum setting_id id, const struct parsed *parsed);

bool spk_is_chosen(enum setting_id id);

/* Works out what SPINNERS=auto means on this machine. */
void spk_derive_spinners(void);

/* Whether a chosen SPIN_MIN had to yield to a chosen SPIN_MAX. */
bool spk_spin_bounds_conflict(void);

/* Adds nothing for a destination that is off. */
void spk_describe_in_force(struct text *text, enum setting_id id);

#endif
