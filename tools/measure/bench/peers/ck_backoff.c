/* Concurrency Kit's exchange spinlock with exponential back-off. */
#include "peer.h"

#include <ck_rwlock.h>
#include <ck_spinlock.h>

static bool init(void *lock, bool between_processes)
{
    (void)between_processes;
    ck_spinlock_fas_init(lock);
    return true;
}

const struct peer peer = {init, DIRECT(ck_spinlock_fas_lock_eb), DIRECT(ck_spinlock_fas_unlock),
                          false};

const struct peer_rwlock peer_rwlock = {DIRECT(ck_rwlock_init), DIRECT(ck_rwlock_read_lock),
                                        DIRECT(ck_rwlock_read_unlock), DIRECT(ck_rwlock_write_lock),
                                        DIRECT(ck_rwlock_write_unlock)};
