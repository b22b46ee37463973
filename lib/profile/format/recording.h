/*
 * The memory in which a program records. Under `spinpark record` all its processes share it with
 * the command, so it outlives them. Any of them can scribble on it, and so nobody trusts it: the
 * recorder follows no index that it reads here, and the command checks each one.
 *
 * Records refer to each other by index. Record 0 of each kind stands for none, and may be written.
 */
#ifndef SPK_PROFILE_RECORDING_H
#define SPK_PROFILE_RECORDING_H

#include "base/compiler.h"
#include "diag/report_interface.h"
#include "figures.h"

#include <string.h>

/* Of the JSON that is made from it. Fields may be added, but never removed or redefined. */
#define FORMAT_VERSION 1

#define MODULE_RECORDS 2048
#define STACK_RECORDS  32768
#define LOCK_RECORDS   32768
#define SITE_RECORDS   32768
#define SAMPLE_RECORDS 65536
#define LAUNCH_RECORDS 256

#define MOST_FRAMES 32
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

/* A file's first bytes hold its headers and build id, and are mapped unchanged. */
#define FINGERPRINT_BYTES 1024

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
    uint64_t fingerprint; /* 0 if unknown */
    char path[1024];
};

/* Innermost first. Each frame is the last byte of a call. */
struct stack_record {
    uint32_t depth;
    uint32_t taker; /* unless TAKER_UNKNOWN, the first frame is the call that took the lock */
    place_t frames[MOST_FRAMES];
};

enum lock_state {
    LOCK_UNUSED,
    LOCK_LIVE,
    LOCK_DESTROYED, /* any number of them */
    LOCK_UNTRACKED, /* those of one call site for which there was no room */
    LOCK_STATES
};

static inline const char *state_name(enum lock_state state)
{
    static const char *const names[LOCK_STATES] = {"unused", "live", "destroyed", "untracked"};
    return names[state];
}

struct lock_record {
    uint32_t state;
    uint32_t kind;
    uint32_t process;
    uint32_t program; /* a module */
    uint64_t origin;  /* the stack that initialised it */
    uint64_t count;   /* how many locks it stands for, or 0 if unknown */
    uint64_t address; /* 0 if it stands for several addresses */
    place_t place;    /* 0 unless it is part of a variable */
    char name[NAME_SIZE];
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

/* The sampled waiting that one stack caused or suffered. A holder with no stack was not seen. */
struct sample_record {
    uint32_t lock;
    uint32_t stack;
    uint64_t role;
    uint64_t count;
    uint64_t wait;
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
};

/* For locks that processes share, by a hash of the address. Those that collide blur each other. */
struct shared_accounts {
    uint64_t awaited[1 << AWAITED_BITS]; /* the address, or 0 */
    uint32_t kinds[1 << AWAITED_BITS];
    struct account accounts[1 << AWAITED_BITS];
};

struct recording_head {
    /* How many records of each kind have been given out, besides record 0. */
    uint32_t modules;
    uint32_t stacks;
    uint32_t locks;
    uint32_t sites;
    uint32_t samples;

    uint32_t processes;
    uint64_t unnamed_launches;

    /* What there was no room for. */
    uint64_t dropped_names;
    uint64_t dropped_stacks;
    struct figures dropped_waits;
};

struct recording {
    struct recording_head head;
    struct launch_record launches[LAUNCH_RECORDS];
    struct module_record modules[MODULE_RECORDS];
    struct stack_record stacks[STACK_RECORDS];
    struct lock_record locks[LOCK_RECORDS];
    struct site_record sites[SITE_RECORDS];
    struct sample_record samples[SAMPLE_RECORDS];
    struct shared_accounts shared;
    uint32_t has_joined[PID_LIMIT / 32]; /* a bit for each process */
};

#endif
