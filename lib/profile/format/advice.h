/* What to do about the worst lock. Where the evidence is thin, it names the holder and no cure. */
#ifndef SPK_PROFILE_ADVICE_H
#define SPK_PROFILE_ADVICE_H

#include "output.h"
#include "recording.h"

struct evidence {
    uint64_t elapsed;
    uint64_t waits;
    uint64_t wait;
    uint64_t typical_wait;
    uint64_t count; /* of its family */
    unsigned hottest_percent;
    bool is_rwlock;
    bool can_be_replaced;
    uint64_t brief_wait; /* of all its holders together */
    uint64_t long_wait;

    bool knows_holders;
    const char *holder; /* the worst, or NULL if it was not seen */
    uint64_t holder_wait;
    struct holds holds; /* the worst holder's */
    const char *call;   /* in which that slept, or "" */
};

void spk_put_advice(struct output *output, const struct evidence *evidence);

/* How many looks it takes to say what a holder was doing. */
#define ENOUGH_LOOKS 5

static inline uint64_t looks_in(const struct holds *holds)
{
    return (uint64_t)holds->looks[RUNNING] + holds->looks[WAITING_FOR_CPU] + holds->looks[ASLEEP];
}

/* The mean of the long holds, each weighted by the waiting behind it. */
static inline uint64_t long_hold_in(const struct holds *holds)
{
    return holds->lengths / max_u64(holds->long_wait / MICROSECOND, 1) * MICROSECOND;
}

#endif
