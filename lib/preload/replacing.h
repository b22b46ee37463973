/* Which kinds of lock this preload replaces. Calls on any other go on to the next library. */
#ifndef SPK_PRELOAD_REPLACING_H
#define SPK_PRELOAD_REPLACING_H

#include "settings/settings.h"

/* Besides those of enum replaced_kind: glibc's reader-writer locks may use the table of readers. */
#define REPLACE_READERS (REPLACE_ALL + 1)

/* The decision is still to come. Other libraries' constructors may start threads before it. */
#define REPLACE_UNDECIDED (2 * REPLACE_READERS)

/* Set for good once the program has loaded another libc, with dlmopen(). */
#define SECOND_LIBC (2 * REPLACE_UNDECIDED)

/* What was found safe at load. */
extern INTERNAL volatile uint32_t spk_replaceable;

/* Cleared once a sandbox would kill for it. Sleepers then depend on their timeouts. */
extern INTERNAL volatile uint32_t spk_spinlocks_may_wake;

/* Whether spinpark knows such objects, and so may take them when they are free. */
static inline bool is_replaceable(uint32_t kind)
{
    return (arch_load(&spk_replaceable) & kind) != 0;
}

static inline bool has_second_libc(void)
{
    return (arch_load(&spk_replaceable) & SECOND_LIBC) != 0;
}

static inline bool is_wanted(enum replaced_kind kind)
{
    return (setting(SETTING_REPLACE) & kind) != 0;
}

/* Whether spinpark does the waiting. */
static inline bool replaces(enum replaced_kind kind)
{
    return is_replaceable(kind) && is_wanted(kind);
}

/* ---- Each kind's part of the start. It returns an objection to replacing the kind, or NULL. ----
 */

INTERNAL const char *spk_mutexes_start(void);
INTERNAL const char *spk_conditions_start(void);
INTERNAL const char *spk_rwlocks_start(void);

/* For when another libc comes. Returns once every waiter is in glibc's queue, or has left. */
INTERNAL void spk_conditions_await_spinners(void);

#endif
