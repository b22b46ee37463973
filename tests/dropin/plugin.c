#include "plugin.h"

#include "timing.h"

static subject_t own_lock;

static void *release_once_awaited(void *parks_before)
{
    AWAIT(counters().parks > *(uint64_t *)parks_before);
    release(&own_lock);
    return NULL;
}

static void contend(void)
{
    uint64_t parks = counters().parks;

    CHECK_EQUAL(SUBJECT(init)(&own_lock, SUBJECT_PRIVATE), 0);
    take(&own_lock);
    const pthread_t releaser = start_thread(release_once_awaited, &parks);
    take(&own_lock);
    release(&own_lock);
    join_thread(releaser);
}

#ifdef SUBJECT_PRELOADED
#define roles NULL
#else
#include "visitor.h"
#endif

const struct plugin plugin = {SUBJECT(lock), SUBJECT(unlock), contend, roles};
