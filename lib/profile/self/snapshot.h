/* One report's contents: this process's waits, merged, named and ranked. Never calls malloc. */
#ifndef SPK_PROFILE_SNAPSHOT_H
#define SPK_PROFILE_SNAPSHOT_H

#include "symbols.h"

/* A copy of one call site's figures, and of what is known of its lock. */
struct reading {
    enum lock_state state;
    uintptr_t identity; /* the same in all readings of one row */
    struct place lock;  /* at address 0 if it stands for several addresses */
    struct place site;
    uint64_t locks; /* how many it stands for, or 0 if unknown */
    char name[NAME_SIZE];
    struct figures figures;
};

/* What there was no room for at all. */
struct dropped {
    struct figures figures;
    uint64_t names;
};

/* One lock, or a group of destroyed or untracked ones. */
struct row {
    struct reading *lock; /* says which; its figures are only one site's */
    const char *name;
    struct figures figures;
    void **sites; /* struct reading, by total wait */
    size_t site_count;
};

struct snapshot {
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

#endif
