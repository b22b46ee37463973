/* What the wrappers of libc's locks tell the recorder besides struct report_interface. */
#ifndef SPK_PROFILE_WATCHING_H
#define SPK_PROFILE_WATCHING_H

#include "diag/report_interface.h"

/* The two libraries are installed together. All of these keep errno, and do not lock or allocate.
 */
struct watch_interface {
    uint64_t (*now)(void);

    /* After `wait_begins`: it will end by itself, and so is no part of a deadlock. */
    void (*wait_has_deadline)(const struct observation *observation);

    /* As `releasing`, for a reader that came in beside others at that time. */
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
