/* Checks the waits in progress from outside, since a waiter that is killed cannot take one back. */
#ifndef SPK_PROFILE_SIGHTINGS_H
#define SPK_PROFILE_SIGHTINGS_H

#include "recording.h"

#include <sys/types.h>

/* The program can write any id into the recording, and must not learn of others' memory by that. */
typedef bool thread_test(pid_t thread);

/* As it was a moment ago, and checked. */
struct seen_wait {
    const struct wait_record *record; /* which is not */
    struct sighting *sighting;
    pid_t process;
    pid_t thread;
    enum lock_kind kind;
    uint64_t address;
    uint64_t began;
    bool may_be_read;
};

/* Returns whether the record holds a wait that began before `now` and goes on. */
bool spk_sight_wait(struct recording *recording, size_t index, uint64_t now, thread_test *may_read,
                    struct seen_wait *seen);

/* Returns false if the lock does not say. Otherwise `holder` is 0 if it is free. */
bool spk_read_holder(const struct seen_wait *wait, pid_t *holder);

/* Both of the above, for each wait for a lock. */
void spk_sight_all_waits(struct recording *recording, uint64_t now, thread_test *may_read);

#endif
