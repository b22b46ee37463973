// oneTBB's mutex is inline in its header, so these functions are the lock and not wrappers.
#include "peer.h"

#include <new>
#include <oneapi/tbb/mutex.h>
#include <oneapi/tbb/rw_mutex.h>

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

void init_rwlock(void *lock)
{
    new (lock) tbb::rw_mutex;
}

template <void (tbb::rw_mutex::*member)()> void on_rwlock(void *lock)
{
    (static_cast<tbb::rw_mutex *>(lock)->*member)();
}

} // namespace

const struct peer peer = {init, acquire, release, false};

const struct peer_rwlock peer_rwlock = {
    init_rwlock, on_rwlock<&tbb::rw_mutex::lock_shared>, on_rwlock<&tbb::rw_mutex::unlock_shared>,
    on_rwlock<&tbb::rw_mutex::lock>, on_rwlock<&tbb::rw_mutex::unlock>};
