/* The settings in force, as the lock reads them. The defaults work before any constructor runs. */
#ifndef SPK_SETTINGS_H
#define SPK_SETTINGS_H

#include "arch.h"
#include "arithmetic.h"
#include "compiler.h"

enum setting_id {
    SETTING_SPIN_MIN,
    SETTING_SPIN_MAX,
    SETTING_ADAPT,
    SETTING_SPINNERS,
    SETTING_FAIR_AFTER,
    SETTING_PARK,
    SETTING_RESCUE_AFTER,
    SETTING_MEMBARRIER,
    SETTING_STUCK_AFTER,
    SETTINGS
};

enum park_mode {
    PARK_KERNEL,
    PARK_SLEEP,
    PARK_NEVER
};

extern INTERNAL volatile uint64_t spk_settings[SETTINGS];

/* A time in nanoseconds (NEVER, or below 2^56), a count, a switch as 0 or 1, or an enum. */
static inline uint64_t setting(enum setting_id id)
{
    return spk_settings[id];
}

#endif
