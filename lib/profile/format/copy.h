/* How a report reads memory that the program can write. */
#ifndef SPK_PROFILE_COPY_H
#define SPK_PROFILE_COPY_H

#include "recording.h"

/*
 * Fills zeroed memory with a copy in which every count and index is in range and every string ends.
 * A site, sample or wait belongs to a lock that is in use, or to lock 0.
 */
void spk_copy_recording(struct recording *copy, const struct recording *shared, uint64_t now);

#endif
