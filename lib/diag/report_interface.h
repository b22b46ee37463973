/* All that libspinpark-report.so, the recorder, and those who feed it know of each other. */
#ifndef SPK_REPORT_INTERFACE_H
#define SPK_REPORT_INTERFACE_H

#include "base/arithmetic.h"

#include <stdbool.h>
#include <stddef.h>

#define REPORT_FILE "libspinpark-report.so"

/* A struct report_interface. Any change below needs a new number. */
#define REPORT_SYMBOL "spinpark_report_interface_2"

#define REPORT_PATH_SIZE 4096

/* The command sets these. They lack the settings' prefix, under which a stranger is an error. */
#define RECORDING_VARIABLE "_SPINPARK_RECORDING" /* where `spinpark record` keeps the recording */
#define FIRST_PID_VARIABLE "_SPINPARK_FIRST_PID" /* the process that `spinpark run` became */

#define AWAITED_BITS 12

/* Stands for whatever descriptor 2 is when a report is written. */
#define PRESENT_STDERR (-2)

enum lock_kind {
    KIND_SPINPARK,
    KIND_SPINPARK_RWLOCK,
    KIND_REPLACED_SPINLOCK,
    KIND_REPLACED_MUTEX,
    KIND_REPLACED_RWLOCK,
    KIND_LIBC_SPINLOCK, /* from here on, locks that are only watched */
    KIND_LIBC_MUTEX,
    KIND_LIBC_RWLOCK,
    KIND_SEMAPHORE,
    KINDS
};

/* Counts the locks whose next release has waiting to answer for. */
struct awaited {
    uint32_t by_hash[1 << AWAITED_BITS];
    uint32_t locks;                   /* of those that spinpark runs */
    const uint64_t *shared_by_offset; /* in a page, of those that any process may be waiting for */
};

enum taker_state {
    TAKER_UNKNOWN,
    TAKER_KNOWN,
    TAKER_HAS_LEFT /* the stack is shallower now: its function has returned, or made a tail call */
};

/* The call that took a lock, as seen at the lock's release. */
struct taker {
    enum taker_state state;
    const void *call_site;
};

#define NO_TAKER ((struct taker){TAKER_UNKNOWN, NULL})

/* One wait. It lives on the waiter's stack, and the waiter can vanish at any instruction. */
struct observation {
    const void *site; /* of the call, or NULL if nobody is watching */
    uint64_t began;
    uint32_t ticket; /* by which the recorder finds the lock again */
};

/*
 * Every copy of the core in a process shares one module, which is never unloaded. The module never
 * calls back, for a copy may be unloaded at any time. All but `start`, `configure`, `name`,
 * `write` and `finish` keep errno, take no lock and do not allocate.
 */
struct report_interface {
    /* Starts recording, if it has not begun. Returns an error number, having explained it. */
    int (*start)(void);

    /*
     * Where reports go at exit ("" for nowhere), and how often before that (or NEVER). `stderr_fd`
     * is a descriptor for the file that "stderr" means, or PRESENT_STDERR, or -1 for none.
     */
    void (*configure)(const char *destination, uint64_t interval, int stderr_fd);

    /* Holds nothing on return, so `wait_ends` need not follow. That may time the wait itself. */
    void (*wait_begins)(struct observation *observation, const volatile void *lock,
                        enum lock_kind kind, const void *call_site);
    void (*wait_ends)(const struct observation *observation, bool acquired, uint64_t waited,
                      unsigned parks, uint64_t budget);

    /* Before a release, if may_be_awaited(). */
    const volatile struct awaited *awaited;
    void (*releasing)(const volatile void *lock, const void *call_site, struct taker taker);

    /*
     * Initialising a lock is `lock_gone` and then `lock_made`. That returns whether the lock may
     * be awaited even while `awaited` counts none.
     */
    void (*lock_gone)(const volatile void *lock);
    bool (*lock_made)(const volatile void *lock, bool is_shared, const void *call_site);

    /*
     * Around starting a program, in this process or in a new one. `launched` gets the ticket, and
     * the new process's id or 0 for a failure.
     */
    unsigned (*launching)(const char *program, bool in_new_process);
    void (*launched)(unsigned ticket, long process);

    /* Behind spinpark_name() and spinpark_report(). */
    int (*name)(const volatile void *lock, const char *name);
    int (*write)(const char *destination);

    /* Before a seccomp filter: writes what exit would, and from then on makes no call but futex. */
    void (*finish)(void);
};

/* Defined in the module, for those that link to it. */
extern const struct report_interface spinpark_report_interface_2;

static inline uint64_t awaited_counts(const volatile struct awaited *awaited,
                                      const volatile void *lock)
{
    const uint32_t cell = hash_bits((uintptr_t)lock, AWAITED_BITS);
    const volatile uint64_t *shared = awaited->shared_by_offset;

    return awaited->by_hash[cell] | shared[(uintptr_t)lock % (1 << AWAITED_BITS)];
}

/* Without a search, acquits a lock that nobody waits for. */
static inline bool may_be_awaited(const volatile struct awaited *awaited, const volatile void *lock)
{
    return awaited_counts(awaited, lock) != 0;
}

#endif
