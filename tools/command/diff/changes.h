/* How the waiting for each lock differs between two reports, for each second of their runs. */
#ifndef SPK_COMMAND_CHANGES_H
#define SPK_COMMAND_CHANGES_H

#include "../render/fields.h"
#include "match.h"

/* A function that held a lock, or that waited for it. */
struct culprit_change {
    const json_t *frame; /* the newest that is known; NULL if the holder was not seen */
    double wait[SIDES];  /* nanoseconds for each second */
};

struct lock_change {
    const json_t *lock;  /* its worst row, from the new report if it is there */
    double wait[SIDES];  /* nanoseconds for each second */
    double waits[SIDES]; /* for each second */
    struct culprit_change *culprits;
    size_t culprit_count;
};

/* Locks and culprits are sorted by the size of the change in waiting, either way. */
struct changes {
    double seconds[SIDES];
    enum role role; /* of the culprits, who are the holders if both reports know them */
    bool shares_a_lock;
    struct lock_change total;
    struct lock_change *locks;
    size_t count;
};

struct changes compare_reports(json_t *const reports[SIDES]);

#endif
