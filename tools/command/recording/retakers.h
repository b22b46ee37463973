/* Tells a thread that waits to take its mutex back from one that still waits for its condition. */
#ifndef SPK_COMMAND_RETAKERS_H
#define SPK_COMMAND_RETAKERS_H

#include "profile/format/sightings.h"

/* Gives the sighting of each such sleep a lock, which makes it a wait in progress. */
void find_retakers(struct recording *recording, uint64_t now);

static inline bool is_wait_for_lock(const struct recording *recording, size_t index)
{
    const struct sighting *sighting = &recording->sightings[index];

    return index < LOCK_WAITS ||
           (sighting->retaking_since && sighting->began == recording->waits[index].began);
}

#endif
