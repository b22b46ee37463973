/* What the wrappers of libc's locks tell the recorder besides struct report_interface. */
#ifndef SPK_PROFILE_WATCHING_H
#define SPK_PROFILE_WATCHING_H

#include "profile/format/recording.h"

/* No waiter has gone to sleep on the lock during this hold. */
#define UNOPPOSED NEVER

struct wait_traits {
    bool has_deadline; /* it will end by itself, and so is no part of a deadlock */
    bool is_for_lock;  /* although it is for a semaphore */
    const struct semaphore_note *holder;
};

/* The two libraries are installed together. All of these keep errno, and do not lock or allocate.
 */
struct watch_interface {
    uint64_t (*now)(void);
    const uint32_t *process; /* this one's id */

    /* As in os/linux/confine.h. Once it is confined, recording makes no system call but futex. */
    void (*confine)(void);
    void (*forbid_timed_sleeps)(void); /* and then not even that */
    void (*stop)(void);                /* for good, in a process that forbids the clock */
    volatile uint32_t *(*unusual_call_begin)(void);
    void (*unusual_call_end)(volatile uint32_t *under_way);

    /*
     * The parts of `wait_begins` and `wait_ends`. A wait that is over at once need not be listed as
     * one in progress, which takes a stack.
     */
    void (*begin_unlisted)(struct observation *observation, const volatile void *lock,
                           enum lock_kind kind, const void *call_site);
    void (*list_wait)(const struct observation *observation);
    void (*end_unlisted)(const struct observation *observation, bool acquired, uint64_t waited,
                         unsigned parks, uint64_t budget);

    /* After `wait_begins`, if any of the traits is set. */
    void (*describe_wait)(const struct observation *observation, struct wait_traits traits);

    /* Around a wait for a condition. `began` must stay where it is until the end. */
    void (*sleep_begins)(const volatile void *mutex, const void *call_site, const uint64_t *began);
    void (*sleep_ends)(void);

    /* As `releasing`, for a reader that came in beside others at that time, or UNOPPOSED. */
    void (*releasing_late)(const volatile void *lock, const void *call_site, struct taker taker,
                           uint64_t joined_at);

    /* The lock at this address is not the one that was last initialised or waited for there. */
    void (*lock_is_new)(const volatile void *lock);

    /* For a wait that is known only once it has ended: a holder's stack, its part, and the whole.
     */
    uint32_t (*stack_of_holder)(const void *call_site, struct taker taker, uint64_t held);
    void (*was_held)(const volatile void *lock, const void *call_site, uint32_t stack,
                     uint64_t held);
    void (*has_waited)(const volatile void *lock, const void *call_site, uint64_t waited);

    /* As in mappings.h. */
    void (*mapped)(uintptr_t start, size_t length, uint64_t first_id);
    uint64_t (*shared_id)(uintptr_t address);
};

extern const struct watch_interface spinpark_watch_interface;

#endif
