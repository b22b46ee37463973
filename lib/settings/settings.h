/* The settings in force, as the lock reads them. The defaults work before any constructor runs. */
#ifndef SPK_SETTINGS_H
#define SPK_SETTINGS_H

#include "arch.h"
#include "base/compiler.h"
#include "table.h"

#define SETTING_ID(name, initial, accepts, meaning) SETTING_##name,
enum setting_id {
    SETTINGS_TABLE(SETTING_ID) SETTINGS
};

/*
 * A setting lives in 32 bits, which every CPU reads whole. A cell below CELL_LONG is the value.
 * A longer time, from about two seconds up, is kept elsewhere and the cell says where.
 */
#define CELL_LONG  UINT32_C(0x80000000)
#define CELL_NEVER ((uint32_t)NEVER)

extern INTERNAL volatile uint32_t spk_settings[SETTINGS];

/* As found when SPINNERS was derived. False if that was given. */
extern INTERNAL volatile uint32_t spk_has_one_cpu;

uint64_t spk_setting_load_long(enum setting_id id);

/* A time in nanoseconds (NEVER, or below 2^56), a count, a switch as 0 or 1, or an enum. */
static inline uint64_t setting(enum setting_id id)
{
    const uint32_t cell = arch_load(&spk_settings[id]);
    if (LIKELY(cell < CELL_LONG))
        return cell;
    return cell == CELL_NEVER ? NEVER : spk_setting_load_long(id);
}

/* Checks nothing and has no other effect. One writer at a time; readers never wait for it. */
void spk_setting_store(enum setting_id id, uint64_t value);

#endif
