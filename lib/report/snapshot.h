/* One report's contents: the registry copied, merged, named and ranked. Never calls malloc. */
#ifndef SPK_REPORT_SNAPSHOT_H
#define SPK_REPORT_SNAPSHOT_H

#include "registry.h"

/* One lock, or all the destroyed or untracked locks of one call site. */
struct row {
    struct reading *lock; /* says which; its figures are only one site's */
    const char *name;
    struct figures figures;
    void **sites; /* struct reading, by total wait */
    size_t site_count;
};

struct snapshot {
    char program[REPORT_PATH_SIZE];
    long process;
    uint64_t elapsed; /* since recording began, or since the fork */
    void **rows;      /* struct row, by total wait */
    size_t row_count;
    struct figures totals; /* with what was dropped */
    uint64_t untracked_waits;
    struct dropped dropped;
    void *memory;
    size_t memory_size;
};

/* Returns 0, after which the snapshot must be released, or an error number. */
int spk_snapshot_take(struct snapshot *snapshot, uint64_t elapsed);
void spk_snapshot_release(struct snapshot *snapshot);

const char *spk_snapshot_path_of(const struct snapshot *snapshot, const struct module *module);

/* A time that this many hundredths of the waits did not exceed: too high by at most double. */
uint64_t spk_percentile(const struct figures *figures, unsigned hundredths);

static inline uint64_t spin_wins_in(const struct figures *figures)
{
    return figures->contended > figures->parked_wins ? figures->contended - figures->parked_wins
                                                     : 0;
}

/* `part` as a share of `whole`, out of `scale` and rounded down. */
static inline unsigned share(uint64_t part, uint64_t whole, unsigned scale)
{
    return whole ? (unsigned)((double)part / (double)whole * scale) : 0;
}

#endif
