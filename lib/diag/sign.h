/*
 * A sign on a waiter's stack that says what it waits for. spinpark's waiters also spin, poll and
 * sleep with timeouts of their own, so their system calls do not tell. `spinpark why` searches for
 * signs in processes and core files of other releases, so a new layout needs a new seal.
 */
#ifndef SPK_SIGN_H
#define SPK_SIGN_H

#include <stdint.h>

#define SIGN_SEAL ((uintptr_t)UINT64_C(0x73706b5369676e31))

enum sign_kind {
    SIGN_LOCK,
    SIGN_RWLOCK,
    SIGN_PTHREAD_SPINLOCK,
    SIGN_PTHREAD_MUTEX,
    SIGN_PTHREAD_RWLOCK,
    SIGN_KINDS
};

/* Who holds a lock that has no room to say so. */
struct holder_note {
    uintptr_t lock; /* the rest is about this one, which need not be the waiter's */
    uintptr_t thread;
    uintptr_t taken_at;
    uintptr_t seal; /* the three above, XORed: it exposes a mix of two writers */
};

struct wait_sign {
    uintptr_t seal; /* SIGN_SEAL XOR the sign's own address, or 0 once the wait is over */
    uintptr_t lock;
    uintptr_t call_site;
    uintptr_t holder_note; /* its address, or 0 */
    uint64_t began;        /* tells one wait from the next */
    uint32_t kind;
    uint32_t has_deadline; /* the caller's */
};

#endif
