/* A cell is one load. Its name says all of it: see CELL_SYNTAX. */
#ifndef BENCH_CELL_H
#define BENCH_CELL_H

#include <stdbool.h>
#include <stdint.h>

#define CELL_SYNTAX                                                                                \
    "A cell is WORKERS:HOLD/THINK[+HOLD/THINK][:OPTION]..., such as 16t:100/300:pinned.\n"         \
    "  WORKERS      4t is four threads, 4p four processes, 4xt and 4xp four for each CPU\n"        \
    "  HOLD, THINK  nanoseconds of work inside and outside the lock; sleepN sleeps instead\n"      \
    "  +HOLD/THINK  a second phase; the figures are geometric means of the two\n"                  \
    "  locks=N      each operation picks one of N locks at random\n"                               \
    "  coupled      walks all the locks hand over hand, as down a list, and then thinks\n"         \
    "  writes=N     a reader-writer lock, of whose operations N percent write\n"                   \
    "  queue=N      half the workers put and half take, through N slots and two conditions\n"      \
    "  outside      with a queue: signals after unlocking\n"                                       \
    "  ping-pong    two workers take turns, through one condition\n"                               \
    "  ring         up to 16 workers take turns, each through a condition of its own\n"            \
    "  broadcast    the first worker wakes all the others, and waits until each has run\n"         \
    "  hogs         beside a process for each CPU that only computes\n"                            \
    "  pinned       each worker stays on one CPU\n"                                                \
    "  apart        no guarded data shares the lock's cache line\n"                                \
    "  timed        waits are timed in every round, not in rounds of their own\n"                  \
    "  turns        nobody locks twice running, and a wait is timed from the release\n"            \
    "  onecpu       confined to one CPU before the library loads; onecpu-late: after\n"            \
    "  quota        half a CPU's time, in the control group that BENCH_CGROUP names\n"             \
    "  fifo         the first worker has real-time priority, and sleeps between operations\n"      \
    "  cancelled    beforehand, waiters are cancelled while they wait\n"                           \
    "  forked       runs in a child that was forked while threads waited\n"

enum cell_option {
    PINNED = 1 << 0,
    APART = 1 << 1,
    TIMED = 1 << 2,
    TURNS = 1 << 3,
    ONE_CPU = 1 << 4,
    ONE_CPU_LATE = 1 << 5,
    QUOTA = 1 << 6,
    FIFO = 1 << 7,
    CANCELLED = 1 << 8,
    FORKED = 1 << 9,
    COUPLED = 1 << 10,
    HOGS = 1 << 11,
    READS = 1 << 12,
    QUEUE = 1 << 13,
    OUTSIDE = 1 << 14,
    PING_PONG = 1 << 15,
    BROADCAST = 1 << 16,
    RING = 1 << 17,
    SIGNALS = QUEUE | PING_PONG | BROADCAST | RING
};

#define LARGEST_RING 16

struct span {
    uint64_t nanoseconds;
    bool asleep;
};

struct phase {
    struct span hold, think;
};

struct cell {
    char name[96]; /* with the workers counted out for this machine */
    unsigned workers;
    bool processes;
    unsigned locks;
    unsigned write_percent, queue_slots;
    unsigned phases;
    struct phase phase[2];
    unsigned options;
};

/* Exits with a message if `text` is not a cell. */
struct cell parse_cell(const char *text);

unsigned usable_cpus(void);

#endif
