/*
 * The memory in which a program records. Under the command all its processes share it, so it
 * outlives them. Any of them can scribble on it, and so nobody trusts it: the recorder reduces each
 * index that it reads here to its table's range, and a report is made from a checked copy.
 *
 * Records refer to each other by index, and never move or change hands. Record 0 of each kind
 * stands for none, and may be written.
 */
#ifndef SPK_PROFILE_RECORDING_H
#define SPK_PROFILE_RECORDING_H

#include "base/compiler.h"
#include "diag/report_interface.h"
#include "figures.h"
#include "shared.h"

#include <string.h>

/* Of the JSON that is made from it. Fields may be added, but never removed or redefined. */
#define FORMAT_VERSION 1

#define MODULE_RECORDS  2048
#define STACK_RECORDS   32768
#define LOCK_RECORDS    16384
#define SITE_RECORDS    32768
#define SAMPLE_RECORDS  32768
#define LAUNCH_RECORDS  256
#define LOCK_WAITS      2048
#define SLEEPS          1024
#define WAIT_RECORDS    (LOCK_WAITS + SLEEPS)
#define HOLD_RECORDS    4096
#define SHARED_ACCOUNTS 4096
#define INDEX_BITS      18

#define MOST_FRAMES 32
#define FEW_FRAMES  8 /* enough to get out of any lock's wrappers */
#define NAME_SIZE   64
#define PID_LIMIT   (1 << 22) /* Linux's */

/* A place in a program: a module's index above an offset for addr2line, or 0 above an address. */
typedef uint64_t place_t;
#define OFFSET_BITS 48

static inline place_t place_of(uint32_t module, uint64_t offset)
{
    return (uint64_t)module << OFFSET_BITS | (offset & ((UINT64_C(1) << OFFSET_BITS) - 1));
}

static inline uint32_t module_at(place_t place)
{
    return (uint32_t)(place >> OFFSET_BITS);
}

static inline uint64_t offset_at(place_t place)
{
    return place_of(0, place);
}

/* One step of a hash of many words. */
static inline uint64_t mixed(uint64_t hash, uint64_t word)
{
    return (hash ^ (hash >> 29) ^ word) * UINT64_C(0x9E3779B97F4A7C15);
}

static inline uint64_t hash_of_text(uint64_t hash, const char *text)
{
    while (*text)
        hash = mixed(hash, (unsigned char)*text++);
    return hash;
}

/* A file's first bytes hold its headers and build id, and are mapped unchanged. */
#define FINGERPRINT_BYTES 1024
#define NO_FINGERPRINT    2 /* any other is odd */

static inline uint64_t fingerprint_of(const void *first_bytes)
{
    uint64_t hash = 0;

    for (size_t at = 0; at < FINGERPRINT_BYTES; at += sizeof hash) {
        uint64_t word;
        memcpy(&word, (const char *)first_bytes + at, sizeof word);
        hash = mixed(hash, word);
    }
    return hash | 1;
}

struct module_record {
    uint64_t fingerprint; /* 0 until the record is complete */
    char path[1024];
    uint32_t process; /* the first that was seen to have it, and where */
    uint64_t start;
};

/* Innermost first. Each frame is the last byte of a call. */
struct stack_record {
    uint32_t depth;
    uint32_t taker; /* unless TAKER_UNKNOWN, the first frame is the call that took the lock */
    place_t frames[MOST_FRAMES];
};

static inline uint64_t hash_of_frames(uint64_t hash, const place_t *frames, uint32_t depth)
{
    for (uint32_t i = 0; i < depth; i++)
        hash = mixed(hash, frames[i]);
    return hash;
}

static inline bool is_watched_kind(uint32_t kind)
{
    return kind >= KIND_LIBC_SPINLOCK;
}

static inline bool is_replaced_kind(uint32_t kind)
{
    return kind >= KIND_REPLACED_SPINLOCK && !is_watched_kind(kind);
}

enum lock_state {
    LOCK_UNUSED,
    LOCK_LIVE,
    LOCK_DESTROYED,
    LOCK_POOLED, /* any number of locks that look alike, and did not earn a record each */
    LOCK_STATES
};

struct lock_record {
    uint32_t state;
    uint32_t kind;
    uint32_t process;
    uint32_t program; /* a module */
    uint64_t origin;  /* the stack that initialised it */
    uint64_t count;   /* how many locks it stands for */
    uint64_t address; /* 0 if it stands for several addresses */
    place_t place;    /* 0 unless it is part of a variable */
    char name[NAME_SIZE];
    uint64_t destroyed;   /* how many of a pool */
    uint64_t shared_id;   /* the same in each process that maps it, or 0 if it is private */
    uint64_t first_wait;  /* a hash of that stack */
    uint32_t is_reported; /* by its process, as that exited */
};

/* Every wait at one call site for one lock. Several records may share the two, and then add up. */
struct site_record {
    uint64_t lock;
    uint64_t address; /* of the call's last byte */
    place_t place;
    struct figures figures;
} LINE_ALIGNED;

enum role {
    ROLE_HOLDER,
    ROLE_WAITER,
    ROLES
};

/* A shorter hold is not timed, since a busy lock's releases are not all seen. */
#define LONG_HOLD (100 * MICROSECOND)

enum activity {
    RUNNING,
    WAITING_FOR_CPU,
    ASLEEP,
    ACTIVITIES
};

/* How long a holder kept others waiting at a time, and what it did meanwhile. */
struct holds {
    uint64_t brief_wait; /* the waiting behind brief holds, and that behind long ones */
    uint64_t long_wait;
    uint64_t lengths; /* of the long ones, each times its waiting, both in microseconds */

    /* The command's looks at the thread during long holds. */
    uint32_t looks[ACTIVITIES];
    uint32_t call_lead; /* by how many looks the system call below leads all others together */
    int64_t call;
};

/* Finds the call that most looks saw, if there is one, by Boyer and Moore's vote. */
static inline void vote_for_call(struct holds *holds, int64_t call, uint32_t looks)
{
    if (holds->call == call) {
        holds->call_lead += looks;
    } else if (holds->call_lead >= looks) {
        holds->call_lead -= looks;
    } else {
        holds->call = call;
        holds->call_lead = looks - holds->call_lead;
    }
}

/* The sampled waiting that one stack caused or suffered. A holder with no stack was not seen. */
struct sample_record {
    uint32_t lock;
    uint32_t stack;
    uint64_t role;
    uint64_t count;
    uint64_t wait;
    struct holds holds;
};

/* One long hold, so that the command can tell whose it was. The latest ones form a ring. */
struct hold_record {
    uint32_t number; /* written last */
    uint32_t thread;
    uint32_t sample;
    uint64_t began;
    uint64_t ended;
};

/* Who has taken a semaphore. It lies in the program's own memory, and is read from outside. */
struct semaphore_note {
    uintptr_t semaphore; /* the rest is about this one */
    uint32_t holder;
    bool only_signals;
    bool serves_as_lock;
};

/*
 * A wait in progress. The last SLEEPS are of waits for conditions. Those have no lock, and count
 * only once the command has seen the thread wait to take its mutex back.
 */
struct wait_record {
    uint32_t thread; /* 0 if unused */
    uint32_t process;
    uint32_t lock;
    uint8_t has_deadline;
    uint8_t may_be_for_signal;
    uint8_t depth;
    uint64_t began;       /* 0 until the record is complete */
    uint64_t began_at;    /* the address at which the waiter keeps that too */
    uint64_t address;     /* of the lock */
    uint64_t holder_note; /* the address of a semaphore's, or 0 */
    place_t frames[FEW_FRAMES];

    /* Of a sleep's mutex, as in struct lock_record. */
    place_t place;
    uint32_t program;
    uint32_t origin;
} LINE_ALIGNED;

/* What was last seen, from outside, of the wait with the same index. */
struct sighting {
    uint64_t began; /* or else it is about an earlier one */
    uint64_t seen_at;
    uint32_t has_vanished; /* as when its process is killed */
    uint32_t holder;       /* a thread, or 0 */
    uint32_t holder_stack;
    uint32_t holder_activity; /* or ACTIVITIES if the holder has exited */
    int64_t holder_call;
    uint32_t holder_joins;   /* a thread, or 0 */
    uint64_t retaking_since; /* of a sleep, or 0 */
    uint32_t retaken_lock;
};

/* A program that was started, and has not joined the recording. */
struct launch_record {
    int32_t process; /* 0 if unused; its parent's, negated, until its own is known */
    char program[252];
};

/* The waiting on one lock that has yet to be charged to a holder. blame.c explains it. */
struct account {
    uint64_t waiting;
    uint64_t charged;
    uint64_t charged_at;
    uint64_t held_since;  /* as far as the waiters know */
    uint32_t last_holder; /* a sample, or 0 unless the last charge was sampled */
    uint32_t is_watched;  /* its releases are reported */
};

/* For locks that processes share. Each maps one at its own address, but at one offset in a page. */
struct shared_accounts {
    uint64_t awaited[1 << AWAITED_BITS]; /* how many are, for each offset */
    struct shared_account {
        uint64_t id;
        uint32_t kind;
        struct account account;
    } accounts[SHARED_ACCOUNTS];
};

struct recording_head {
    /* How many records of each kind have been given out, besides record 0. */
    uint32_t modules;
    uint32_t stacks;
    uint32_t locks;
    uint32_t sites;
    uint32_t samples;

    uint32_t pools; /* of the locks */
    uint32_t holds; /* ever */
    uint32_t processes;
    uint64_t unnamed_launches;

    /* What there was no room for. */
    uint64_t dropped_names;
    uint64_t dropped_stacks;
    struct figures dropped_waits;

    /* Under `spinpark run`, where the processes write the reports and no holder is sought. */
    uint64_t run_began;
    uint64_t reported; /* a measure of what the report of the whole run holds, or 0 */

    uint64_t copied_at;     /* in a copy */
    uint64_t stretch_began; /* in one from which an earlier copy was subtracted */
};

/* Takes a record for good. Returns 0 if there is no room. */
static inline uint32_t take_record(uint32_t *given_out, uint32_t capacity)
{
    for (uint32_t before; (before = LOAD(*given_out)) < capacity - 1;)
        if (CLAIM(*given_out, before, before + 1))
            return before + 1;
    return 0;
}

struct recording {
    struct recording_head head;
    struct launch_record launches[LAUNCH_RECORDS];
    struct module_record modules[MODULE_RECORDS];
    struct stack_record stacks[STACK_RECORDS];
    struct lock_record locks[LOCK_RECORDS];
    struct site_record sites[SITE_RECORDS];
    struct sample_record samples[SAMPLE_RECORDS];
    struct wait_record waits[WAIT_RECORDS];
    struct sighting sightings[WAIT_RECORDS];
    struct hold_record holds[HOLD_RECORDS];
    struct shared_accounts shared;
    uint64_t index[1 << INDEX_BITS];     /* finds records by their contents; see store.c */
    uint32_t has_joined[PID_LIMIT / 32]; /* a bit for each process */
};

#endif
