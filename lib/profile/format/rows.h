/* Merges the records of all processes into one row for each family of locks, and ranks them. */
#ifndef SPK_PROFILE_ROWS_H
#define SPK_PROFILE_ROWS_H

#include "families.h"

/* What the samples say of one stack. */
struct blame {
    uint32_t row;
    enum role role;
    place_t site; /* of a waiter, and otherwise 0 */
    uint64_t stack_hash;
    const struct stack_record *stack; /* of depth 0 for a holder that was not seen */
    uint64_t samples;
    uint64_t wait;
    struct holds holds;
};

struct call_site {
    uint32_t row;
    uint64_t address;
    place_t place;
    struct figures figures;
};

struct member {
    uint32_t row;
    uint64_t identity;
    uint64_t wait;
    const struct lock_record *lock;
};

/* A wait that had not ended. */
struct pending {
    uint32_t row;
    uint64_t length;
    const struct wait_record *wait;
    const struct sighting *sighting;
};

struct row {
    struct lock_record lock; /* what its members have in common; the count is of them all */
    const struct lock_record *hottest;
    uint64_t hottest_wait;
    struct figures figures;
    uint64_t pending_wait;
    const struct member *members; /* by process */
    size_t member_count;
    struct call_site *sites; /* worst first */
    size_t site_count;
    const struct blame *blames; /* by role and site */
    size_t blame_count;
    const struct pending *pendings; /* longest first */
    size_t pending_count;
};

struct rows {
    const struct row **rows; /* worst first, by all their waiting */
    size_t count;
    struct figures totals; /* with what was dropped */
};

/*
 * They lie in the arena, and point into the recording, which must be a checked copy. A lock that is
 * marked unused there is left out. Returns false for want of memory.
 */
bool spk_make_rows(struct rows *rows, const struct recording *recording,
                   const struct knowledge *knowledge, struct arena *arena);

const char *spk_kind_name(enum lock_kind kind);

static inline const char *state_of(const struct row *row)
{
    return row->lock.destroyed >= row->lock.count ? "destroyed" : "live";
}

#endif
