/* The hooks of struct report_interface, which describes them. */
#ifndef SPK_PROFILE_RECORDER_H
#define SPK_PROFILE_RECORDER_H

#include "diag/report_interface.h"

/* Returns false for want of memory. Until it has succeeded, the hooks do nothing. */
bool spk_recorder_start(void);

/* A child keeps the names of locks, and counts its own waits. */
void spk_recorder_after_fork(void);

void spk_recorder_wait_begins(struct observation *observation, const volatile void *lock,
                              enum lock_kind kind, const void *call_site);
void spk_recorder_wait_ends(const struct observation *observation, bool acquired, uint64_t waited,
                            unsigned parks, uint64_t budget);
void spk_recorder_releasing(const volatile void *lock, const void *call_site, struct taker taker);
void spk_recorder_lock_gone(const volatile void *address);
bool spk_recorder_lock_made(const volatile void *address, bool is_shared, const void *call_site);
unsigned spk_recorder_launching(const char *program, bool in_new_process);
void spk_recorder_launched(unsigned ticket, long process);

#endif
