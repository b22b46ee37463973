/*
 * The inline read side names liburcu's thread-local variable. Built as initial-exec, that makes the
 * loader give it static storage; glibc would otherwise call malloc on each thread's first use.
 */
#define _LGPL_SOURCE

#include "readers.h"

#include "base/compiler.h"
#include "modules.h"
#include "shared.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <urcu/urcu-bp.h>

/* glibc allocates room for the values of any further keys. */
#define KEYS_WITHOUT_MALLOC 32

static bool retired; /* for good: no more sections, and no fork hooks */
static bool forking;
static unsigned registering; /* threads */
static __thread bool is_registering;

static bool program_uses_flavour(void)
{
    return spk_modules_import("urcu_bp_", "liburcu-bp");
}

/* Keys are given out lowest first, so a new one lies above the one that liburcu took at load. */
static bool registering_allocates(void)
{
    pthread_key_t key;
    if (pthread_key_create(&key, NULL) != 0)
        return true;
    (void)pthread_key_delete(key);
    return key > KEYS_WITHOUT_MALLOC;
}

void spk_readers_start(void)
{
    STORE(retired, program_uses_flavour() || registering_allocates());
    spk_read_end(spk_read_begin());
}

static OUT_OF_LINE bool register_thread(void)
{
    const int saved_errno = errno;
    sigset_t all;
    sigset_t mask;
    int cancel_state;

    if (is_registering || LOAD(forking))
        return false;
    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_BLOCK, &all, &mask);
    (void)pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    is_registering = true;

    /* Pairs with spk_readers_before_fork(): it sees the count, or this thread sees the flag. */
    (void)__atomic_fetch_add(&registering, 1, __ATOMIC_SEQ_CST);
    if (!__atomic_load_n(&forking, __ATOMIC_SEQ_CST))
        urcu_bp_register_thread();
    (void)__atomic_fetch_sub(&registering, 1, __ATOMIC_SEQ_CST);

    is_registering = false;
    (void)pthread_setcancelstate(cancel_state, &cancel_state);
    (void)pthread_sigmask(SIG_SETMASK, &mask, NULL);
    errno = saved_errno;
    return URCU_TLS(urcu_bp_reader) != NULL;
}

bool spk_read_begin(void)
{
    if (LOAD(retired) || !(LIKELY(URCU_TLS(urcu_bp_reader)) || register_thread()))
        return false;
    urcu_bp_read_lock();
    return true;
}

void spk_read_end(bool in_section)
{
    if (in_section)
        urcu_bp_read_unlock();
}

void spk_readers_before_fork(void)
{
    /* The hooks do not nest, and a module that was loaded since the start may call them. */
    if (LOAD(retired) || program_uses_flavour()) {
        STORE(retired, true);
        return;
    }
    __atomic_store_n(&forking, true, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(&registering, __ATOMIC_SEQ_CST) != 0)
        (void)poll(NULL, 0, 1);
    urcu_bp_before_fork();
}

void spk_readers_after_fork(bool in_child)
{
    if (!LOAD(forking))
        return;
    if (in_child) {
        STORE(registering, 0);
        urcu_bp_after_fork_child();
    } else {
        urcu_bp_after_fork_parent();
    }
    STORE(forking, false);
}
