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

// In the Itanium C++ ABI, a pointer to a non-virtual member starts with the function's address.
lock_call direct(void (absl::Mutex::*member)()) noexcept
{
    lock_call call = nullptr;
    std::memcpy(&call, &member, sizeof call);
    return call;
}

} // namespace

const struct peer peer = {init, direct(&absl::Mutex::Lock), direct(&absl::Mutex::Unlock), false};
