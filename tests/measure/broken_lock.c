/* No lock at all, for the test of the count check. */
#include "../../tools/measure/bench/peers/peer.h"

static bool init(void *lock, bool between_processes)
{
    (void)lock;
    (void)between_processes;
    return true;
}

static void do_nothing(void *lock)
{
    (void)lock;
}

const struct peer peer = {init, do_nothing, do_nothing, false};
