/*
 * The calling thread's id, for fast paths. It is read where glibc keeps it, so it is the one that
 * glibc would record, after any kind of fork too. Each file that includes this finds it for itself.
 */
#ifndef SPK_PRELOAD_OWN_ID_H
#define SPK_PRELOAD_OWN_ID_H

#include "base/compiler.h"
#include "glibc/thread.h"
#include "os/cell.h"

#include <stdbool.h>

/* Known once anything is replaceable. */
extern INTERNAL int spk_thread_id_word;

/* There is always room for a preload's thread-local variables. */
static __thread const volatile uint32_t *own_id_at __attribute__((tls_model("initial-exec")));

static ALWAYS_INLINE bool knows_own_id(void)
{
    return LIKELY(own_id_at);
}

static ALWAYS_INLINE void find_own_id(void)
{
    if (!knows_own_id()) {
        light_fence(); /* pairs with publish() */
        own_id_at = glibc_thread_id_at(spk_thread_id_word);
    }
}

static ALWAYS_INLINE uint32_t own_id(void)
{
    return *own_id_at;
}

#endif
