/* Concurrency Kit's exchange spinlock with exponential back-off. */
#include "peer.h"

#include <ck_spinlock.h>

static bool init(void *lock, bool between_processes)
{
    (void)between_processes;
    ck_spinlock_fas_init(lock);
    return true;
}

const struct peer peer = {init, DIRECT(ck_spinlock_fas_lock_eb), DIRECT(ck_spinlock_fas_unlock), false};
