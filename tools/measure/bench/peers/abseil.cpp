#include "peer.h"

#include <absl/synchronization/mutex.h>
#include <cstring>
#include <new>

namespace
{

bool init(void *lock, bool between_processes)
{
    // Debian builds Abseil with its debugging checks, which production builds leave out.
    absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
    new (lock) absl::Mutex;
    return !between_processes;
}

void init_rwlock(void *lock)
{
    init(lock, false);
}

void init_cond(void *cond)
{
    new (cond) absl::CondVar;
}

// In the Itanium C++ ABI, a pointer to a non-virtual member starts with the function's address.
template <class Member> lock_call direct(Member member) noexcept
{
    lock_call call = nullptr;
    std::memcpy(&call, &member, sizeof call);
    return call;
}

} // namespace

const struct peer peer = {init, direct(&absl::Mutex::Lock), direct(&absl::Mutex::Unlock), false};

const struct peer_cond peer_cond = {init_cond, DIRECT_WAIT(direct(&absl::CondVar::Wait)),
                                    direct(&absl::CondVar::Signal),
                                    direct(&absl::CondVar::SignalAll)};

const struct peer_rwlock peer_rwlock = {init_rwlock, direct(&absl::Mutex::ReaderLock),
                                        direct(&absl::Mutex::ReaderUnlock),
                                        direct(&absl::Mutex::Lock), direct(&absl::Mutex::Unlock)};
