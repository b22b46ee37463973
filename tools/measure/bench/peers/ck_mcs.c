/* Concurrency Kit's MCS queue lock. */
#include "peer.h"

#include <ck_spinlock.h>

/* A worker holds one lock at a time. This model reaches the node without a call. */
static __thread struct ck_spinlock_mcs node __attribute__((tls_model("initial-exec"), aligned(64)));

static bool init(void *lock, bool between_processes)
{
    ck_spinlock_mcs_init(lock);
    return !between_processes;
}

static void acquire(void *lock)
{
    ck_spinlock_mcs_lock(lock, &node);
}

static void release(void *lock)
{
    ck_spinlock_mcs_unlock(lock, &node);
}

const struct peer peer = {init, acquire, release, true};
