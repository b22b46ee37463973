/* The sampled waiting of each lock, by role and call stack. */
#ifndef SPK_PROFILE_SAMPLES_H
#define SPK_PROFILE_SAMPLES_H

#include "locks.h"

/* Adds one sample. Returns its record, or 0 if there was no room, which is counted. */
uint32_t spk_sample_add(struct lock *lock, enum role role, uint32_t stack, uint64_t waiting);

/* The calling thread's sample was of a hold from `began` to `ended`. */
void spk_sample_hold(uint32_t sample, uint64_t waiting, uint64_t began, uint64_t ended);

/* Lets the command match a long hold with what it saw the calling thread do. */
void spk_sample_announce(uint32_t sample, uint64_t began, uint64_t ended);

#endif
