#include "changes.h"

#include "../common.h"
#include "../render/culprits.h"
#include "../render/names.h"

#include <math.h>
#include <stdlib.h>

static int by_size_of_change(const double a[SIDES], const double b[SIDES])
{
    const double difference = fabs(b[NEW] - b[OLD]) - fabs(a[NEW] - a[OLD]);
    const double order = difference != 0 ? difference : b[NEW] - a[NEW];

    return (order > 0) - (order < 0);
}

static int by_culprit_change(const void *a, const void *b)
{
    return by_size_of_change(((const struct culprit_change *)a)->wait,
                             ((const struct culprit_change *)b)->wait);
}

static int by_lock_change(const void *a, const void *b)
{
    return by_size_of_change(((const struct lock_change *)a)->wait,
                             ((const struct lock_change *)b)->wait);
}

static void add_counts(struct lock_change *change, const json_t *counts, enum side side,
                       double seconds)
{
    change->wait[side] += (double)whole_wait_of(counts) / seconds;
    change->waits[side] += (double)waits_of(counts) / seconds;
}

/* A culprit is known by its function alone, since a rebuild moves its lines. */
static struct culprit_change *entry_for(struct lock_change *change, json_t *positions,
                                        const json_t *frame)
{
    char *function = function_name(frame);

    if (!json_object_get(positions, function))
        json_object_set_new(positions, function, new_number(change->culprit_count++));
    struct culprit_change *entry = &change->culprits[number_in(positions, function)];
    free(function);
    if (!entry->frame)
        entry->frame = frame;
    return entry;
}

static struct lock_change compare_lock(const struct changes *changes, const struct match *match)
{
    const enum side newest = json_array_size(match->rows[NEW]) ? NEW : OLD;
    struct lock_change change = {.lock = json_array_get(match->rows[newest], 0)};
    json_t *culprits[SIDES] = {json_array(), json_array()};
    json_t *positions = json_object(); /* of the culprits, by function */

    for (enum side side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < json_array_size(match->rows[side]); i++) {
            const json_t *row = json_array_get(match->rows[side], i);
            json_t *found = find_culprits(row, changes->role);

            add_counts(&change, row, side, changes->seconds[side]);
            json_array_extend(culprits[side], found);
            json_decref(found);
        }
    }

    change.culprits = allocate(json_array_size(culprits[OLD]) + json_array_size(culprits[NEW]),
                               sizeof *change.culprits);
    for (int side = NEW; side >= OLD; side--) {
        for (size_t i = 0; i < json_array_size(culprits[side]); i++) {
            const json_t *culprit = json_array_get(culprits[side], i);
            entry_for(&change, positions, culprit_frame(culprit))->wait[side] +=
                (double)number_in(culprit, "wait_ns") / changes->seconds[side];
        }
        json_decref(culprits[side]);
    }
    json_decref(positions);
    qsort(change.culprits, change.culprit_count, sizeof *change.culprits, by_culprit_change);
    return change;
}

struct changes compare_reports(json_t *const reports[SIDES])
{
    const bool has_holders = knows_holders(reports[OLD]) && knows_holders(reports[NEW]);
    struct changes changes = {.role = has_holders ? ROLE_HOLDER : ROLE_WAITER};
    struct match *matches = match_locks(reports, &changes.count);

    for (enum side side = 0; side < SIDES; side++) {
        changes.seconds[side] = (double)number_in(reports[side], "elapsed_ns") / SECOND;
        add_counts(&changes.total, json_object_get(reports[side], "totals"), side,
                   changes.seconds[side]);

        const json_t *locks = json_object_get(reports[side], "locks");
        for (size_t i = 0; i < json_array_size(locks); i++)
            changes.total.wait[side] +=
                (double)pending_wait_of(json_array_get(locks, i)) / changes.seconds[side];
    }
    changes.locks = allocate(changes.count, sizeof *changes.locks);
    for (size_t i = 0; i < changes.count; i++) {
        changes.locks[i] = compare_lock(&changes, &matches[i]);
        changes.shares_a_lock |= matches[i].is_sure;
        json_decref(matches[i].rows[OLD]);
        json_decref(matches[i].rows[NEW]);
    }
    free(matches);
    qsort(changes.locks, changes.count, sizeof *changes.locks, by_lock_change);
    return changes;
}
