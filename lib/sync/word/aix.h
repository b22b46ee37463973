/*
 * AIX's pthread_spinlock_t, whose 24 bytes are opaque to programs: the native word, always shared,
 * and a waiter id through which other processes wake a sleeper. Zeroed, it is free.
 * This is not libc's encoding, so every user of such a lock must have the preload.
 */
#ifndef SPK_WORD_AIX_H
#define SPK_WORD_AIX_H

#define word_init  native_init
#define word_queue native_queue
#include "native.h"
#undef word_init
#undef word_queue

#include "os/waiter_id.h"

#include <pthread.h>

struct aix_spinlock {
    word_t word;
    struct waiter_id waiter_id;
};

typedef char pthread_spinlock_t_must_have_room
    [sizeof(pthread_spinlock_t) >= sizeof(struct aix_spinlock) ? 1 : -1];

static inline struct waiter_id *aix_waiter_id(word_t *word)
{
    return &((struct aix_spinlock *)word)->waiter_id;
}

static inline void word_init(word_t *word)
{
    name_store(&aix_waiter_id(word)->sleeper, 0);
    native_init(word, true);
}

static inline struct os_queue word_queue(word_t *word, struct word_snapshot seen)
{
    struct os_queue queue = native_queue(word, seen);
    queue.shared = true;
    queue.waiter_id = aix_waiter_id(word);
    queue.named = name_load(&queue.waiter_id->sleeper);
    return queue;
}

#endif
