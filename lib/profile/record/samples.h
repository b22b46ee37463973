/* The sampled waiting of each lock, by role and call stack. */
#ifndef SPK_PROFILE_SAMPLES_H
#define SPK_PROFILE_SAMPLES_H

#include "locks.h"

/* Returns false for want of memory. */
bool spk_samples_start(void);
void spk_samples_after_fork(void);

/* NULL if there is no room, which is counted. */
struct sample *spk_sample_for(struct lock *lock, enum role role, uint32_t stack);

/* Does nothing to NULL. */
void spk_sample_add(const struct sample *sample, uint64_t count, uint64_t wait);

/* Moves a withdrawn lock's samples to a group, or with NULL drops them. */
void spk_samples_move(struct lock *lock, struct lock *group);

#endif
