/* Merges the records of all processes into one row for each lock. */
#ifndef SPK_COMMAND_ROWS_H
#define SPK_COMMAND_ROWS_H

#include "profile/format/recording.h"

#include <stddef.h>

/* What the samples say of one stack. */
struct blame {
    uint32_t row;
    enum role role;
    place_t site; /* of a waiter, and otherwise 0 */
    uint64_t stack_hash;
    const struct stack_record *stack; /* of depth 0 for a holder that was not seen */
    uint64_t samples;
    uint64_t wait;
};

struct call_site {
    uint32_t row;
    uint64_t address;
    place_t place;
    struct figures figures;
};

struct member {
    uint64_t identity;
    const struct lock_record *lock;
};

struct row {
    struct figures figures;
    const struct member *members; /* by process */
    size_t member_count;
    const struct call_site *sites;
    size_t site_count;
    struct blame *blames; /* by role and site */
    size_t blame_count;
};

struct rows {
    struct row *rows; /* by total wait, worst first */
    size_t count;     /* without those that had no waits */
    struct member *members;
    struct call_site *sites;
    struct blame *blames;
};

/* They point into the recording, which must be a checked copy. */
struct rows make_rows(const struct recording *recording);
void free_rows(struct rows *rows);

#endif
