#include "peer.h"

#include <nsync_cv.h>
#include <nsync_mu.h>

static bool init(void *lock, bool between_processes)
{
    nsync_mu_init(lock);
    return !between_processes;
}

const struct peer peer = {init, DIRECT(nsync_mu_lock), DIRECT(nsync_mu_unlock), false};

const struct peer_cond peer_cond = {DIRECT(nsync_cv_init), DIRECT_WAIT(nsync_cv_wait),
                                    DIRECT(nsync_cv_signal), DIRECT(nsync_cv_broadcast)};

const struct peer_rwlock peer_rwlock = {DIRECT(nsync_mu_init), DIRECT(nsync_mu_rlock),
                                        DIRECT(nsync_mu_runlock), DIRECT(nsync_mu_lock),
                                        DIRECT(nsync_mu_unlock)};
