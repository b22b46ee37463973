// oneTBB's mutex is inline in its header, so these functions are the lock and not wrappers.
#include "peer.h"

#include <new>
#include <oneapi/tbb/mutex.h>

namespace
{

bool init(void *lock, bool between_processes)
{
    new (lock) tbb::mutex;
    return !between_processes;
}

void acquire(void *lock)
{
    static_cast<tbb::mutex *>(lock)->lock();
}

void release(void *lock)
{
    static_cast<tbb::mutex *>(lock)->unlock();
}

} // namespace

const struct peer peer = {init, acquire, release, false};
