/*
 * What a system supplies: one way to wait, and a few facts. The build links one back end.
 * Any function here may change errno, and none that a lock call needs is a cancellation point.
 */
#ifndef SPK_OS_H
#define SPK_OS_H

#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Where the waiters for one lock sleep. */
struct os_queue {
    const volatile uint32_t *word;
    bool shared;       /* other processes or mappings may wait and wake here too */
    bool is_unchained; /* a sleeper that leaves does not wake the next */
    /* Where the lock has room to name a sleeper (waiter_id.h), and the name when this was built. */
    struct waiter_id *waiter_id;
    uint64_t named;
};

enum os_wait_result {
    OS_WOKEN,   /* by spk_os_wake(), or for no reason */
    OS_CHANGED, /* the word no longer held the expected value, or should be read again */
    OS_EXPIRED, /* the deadline passed */
    OS_REFUSED  /* the system cannot wait here; the caller must poll */
};

/*
 * Sleeps if the word holds `expected`, until woken or until `deadline` (NEVER for none). The check
 * and the sleep are one step as spk_os_wake() sees them. A signal may end it, which counts as a
 * wake-up unless the queue is unchained.
 */
enum os_wait_result spk_os_wait(struct os_queue queue, uint32_t expected, bool at_front,
                                uint64_t deadline);

/*
 * Wakes the longest sleeper, if there is one; with `front_first`, those who wait at the front come
 * before the rest. Orders the caller's earlier stores before it looks for a sleeper. The word may
 * be unmapped by now, so only its address is used. Returns whether it woke anyone.
 */
bool spk_os_wake(struct os_queue queue, bool front_first);

/* The same for every sleeper, on a queue that is unchained. */
bool spk_os_wake_all(struct os_queue queue);

/* Whether a wake that found nobody shows that nobody sleeps on this queue, in any process. */
bool spk_os_sees_all_sleepers(struct os_queue queue);

/* Whether copies of the library in one process find each other, and wake each other's sleepers. */
bool spk_os_joins_copies(void);

/* Sleeps for about this long. A signal may cut it short, and so may a system with coarse timers. */
void spk_os_sleep(uint64_t nanoseconds);

/* Lets another thread that is ready to run have this CPU, unless that would cost much more. */
void spk_os_yield(void);

/*
 * Monotonic nanoseconds. Processes in different time namespaces read different times, so a time in
 * shared memory can only be a hint.
 */
uint64_t spk_os_now(void);

/* The CPU that the caller is on, or 0 if that is not cheap to learn. */
unsigned spk_os_cpu(void);

/* The CPUs that the caller may run on now, or where that is not known those online: at least 1. */
unsigned spk_os_cpus(void);

/* The calling thread as the system's tools name it, or 0 if that is not cheap to learn. */
uint64_t spk_os_thread_id(void);

/* The calling process, or 0 if a sandbox may forbid asking. */
uint32_t spk_os_process_id(void);

/* False only if this process's thread is known to have ended. */
bool spk_os_thread_may_live(uint64_t thread_id);

/* True only if the process is known to have no other thread. This is slow. */
bool spk_os_is_only_thread(void);

/* Whether the program runs with more privilege than whoever set its environment. */
bool spk_os_is_set_id(void);

/* write(2), but it fails with EAGAIN rather than wait for a reader. Cancellation must be off. */
ssize_t spk_os_write_at_once(int fd, const void *bytes, size_t length);

/* Adds the path of the file that is mapped at this address. Returns false if that is not known. */
bool spk_os_add_mapped_file(struct text *text, uintptr_t address);

/* Whether the parent process is known to have begun with this "NAME=value" in its environment. */
bool spk_os_parent_started_with(const char *variable);

/* Drops what a forked child inherited from threads that it does not have. */
void spk_os_after_fork(void);

/* The back end's name, for the start-up printout. */
const char *spk_os_name(void);

#endif
