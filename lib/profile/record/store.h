/* This process's recording: that of `spinpark record` if there is one, and else its own. */
#ifndef SPK_PROFILE_STORE_H
#define SPK_PROFILE_STORE_H

#include "profile/format/recording.h"

extern INTERNAL struct recording *spk_recording;
extern INTERNAL bool spk_is_read_outside;
extern INTERNAL uint32_t spk_process; /* this one's id */

/* Returns false for want of memory. */
bool spk_store_start(void);

/* The child must then forget which records of locks, sites and samples it had. */
void spk_store_after_fork(void);

/* Takes `count` records in a row, for good. Returns the first, or 0 if there is no room. */
uint32_t spk_store_take(uint32_t *given_out, uint32_t capacity, uint32_t count);

#define TAKE_RECORDS(kind, count)                                                                  \
    spk_store_take(&spk_recording->head.kind,                                                      \
                   sizeof spk_recording->kind / sizeof *spk_recording->kind, count)

#endif
