#include "peer.h"

#include <nsync_mu.h>

static bool init(void *lock, bool between_processes)
{
    nsync_mu_init(lock);
    return !between_processes;
}

const struct peer peer = {init, DIRECT(nsync_mu_lock), DIRECT(nsync_mu_unlock), false};
