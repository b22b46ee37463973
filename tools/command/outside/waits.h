/* Tells what a thread waits for, and who holds that. libc's exported symbols are enough. */
#ifndef SPK_COMMAND_WAITS_H
#define SPK_COMMAND_WAITS_H

#include "diag/sign.h"
#include "target.h"

#include <pthread.h>

enum awaited_kind {
    AWAITS_NOTHING,
    /* A wait for any of these may well be idle. */
    AWAITS_CONDITION,
    AWAITS_BARRIER,
    AWAITS_THREAD,
    AWAITS_SEMAPHORE,
    AWAITS_FUTEX,
    /* These are locks. */
    AWAITS_MUTEX,
    AWAITS_RWLOCK,
    AWAITS_SPINLOCK,
    AWAITS_STREAM,
    AWAITS_SPINPARK,
    AWAITS_SPINPARK_RWLOCK,
    AWAITS_FUTEX_LOCK,   /* libc's inner locks, Rust's, and any other that works as they do */
    AWAITS_RUNTIME_LOCK, /* it has a name in place of an address; see runtimes.h */
    AWAITED_KINDS
};

static inline bool is_lock(enum awaited_kind kind)
{
    return kind >= AWAITS_MUTEX;
}

const char *awaited_name(enum awaited_kind kind);

struct thread_wait {
    enum awaited_kind kind;
    uint64_t address; /* where the lock begins */
    const char *name; /* of a runtime's locks, or NULL */
    bool has_deadline;
    bool is_handed_over;   /* the waiter may be the holder already, and not have returned yet */
    uint64_t sign_address; /* 0 unless spinpark does the waiting */
    struct wait_sign sign;
};

struct thread_wait recognise_wait(struct target *target, const struct capture *capture,
                                  const struct trace *trace);

/* Those of a waiter that spins, yields and sleeps by turns would make equal stacks differ. */
void drop_frames_of_spinpark(struct trace *trace, const struct thread_wait *wait);

bool is_futex_wait(const struct system_call *call);
bool is_same_futex_wait(const struct system_call *call, const struct system_call *other);

/* Whether recognising the wait may take the registers. */
bool may_be_doomed(const struct system_call *call);

/* Whether such a call was recognised as nothing else, so that only registers can name its mutex. */
bool needs_registers_for_mutex(struct target *target, const struct capture *capture,
                               const struct trace *trace, const struct thread_wait *wait);

/* The memory that names a lock's holder. */
struct holder_record {
    uint64_t address;
    size_t size; /* 0 if there is none */
    union {
        pthread_mutex_t mutex;
        pthread_rwlock_t rwlock;
        struct holder_note note;
        uint64_t stream_owner;
        uint32_t thread;
    } as;
};

struct holding {
    pid_t holder; /* in its own PID namespace, or 0 */
    uint32_t readers;
    const char *variety; /* such as "recursive", or NULL */
    bool is_plain_mutex;
    bool is_unreadable;
};

/* The steps of read_holding(), for a caller that reads the record at a moment of its own. */
struct holder_record locate_holder(const struct thread_wait *wait);
struct holding decode_holder(const struct space *space, const struct thread_wait *wait,
                             const struct holder_record *record);
struct holding read_holding(const struct space *space, const struct thread_wait *wait);

#endif
