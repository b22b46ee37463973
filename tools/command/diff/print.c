#include "print.h"

#include "../render/culprits.h"
#include "../render/names.h"
#include "profile/format/cells.h"

#include <stdlib.h>

#define COLUMNS       "%7s %7s %7s  %9s %9s %7s  "
#define MOST_CULPRITS 3

/* A culprit with less than this share of its lock's waiting, on both sides, is left out. */
#define LEAST_SHARE 0.01

static uint64_t rounded(double number)
{
    return number < (double)INT64_MAX ? (uint64_t)(number + 0.5) : INT64_MAX;
}

static struct cell time_cell(double nanoseconds)
{
    return nanoseconds > 0 ? spk_time_cell(rounded(nanoseconds)) : (struct cell){"0"};
}

static struct cell rate_cell(double rate)
{
    struct cell cell = spk_count_cell(rounded(rate));

    if (rate > 0 && rate < 10)
        (void)snprintf(cell.text, sizeof cell.text, "%.2g", rate);
    return cell;
}

static struct cell change_cell(const double value[SIDES])
{
    struct cell cell = {""};

    if (value[OLD] == 0)
        return value[NEW] > 0 ? (struct cell){"new"} : cell;
    if (value[NEW] == 0)
        return (struct cell){"gone"};

    const double ratio = value[NEW] / value[OLD];
    if (ratio >= 10)
        (void)snprintf(cell.text, sizeof cell.text, "%.0fx", ratio);
    else
        (void)snprintf(cell.text, sizeof cell.text, "%+.0f%%", 100 * (ratio - 1));
    return strcmp(cell.text, "-0%") == 0 ? (struct cell){"+0%"} : cell;
}

static void print_figures(FILE *stream, const double wait[SIDES], const double waits[SIDES])
{
    const struct cell none = {""};

    fprintf(stream, COLUMNS, time_cell(wait[OLD]).text, time_cell(wait[NEW]).text,
            change_cell(wait).text, (waits ? rate_cell(waits[OLD]) : none).text,
            (waits ? rate_cell(waits[NEW]) : none).text, (waits ? change_cell(waits) : none).text);
}

static void print_culprit(FILE *stream, enum role role, const struct culprit_change *culprit)
{
    char *function = function_name(culprit->frame);
    char *position = source_position(culprit->frame);

    fprintf(stream, "  %s %s%s%s\n", role == ROLE_HOLDER ? "held by" : "waited in",
            culprit->frame ? function : "(not seen)", *position ? "  " : "", position);
    free(position);
    free(function);
}

static void print_lock(FILE *stream, enum role role, const struct lock_change *lock)
{
    char *name = lock_key(lock->lock, false);

    print_figures(stream, lock->wait, lock->waits);
    fprintf(stream, "%s\n", name);
    free(name);
    for (size_t i = 0, shown = 0; i < lock->culprit_count && shown < MOST_CULPRITS; i++) {
        const struct culprit_change *culprit = &lock->culprits[i];

        if (culprit->wait[OLD] <= LEAST_SHARE * lock->wait[OLD] &&
            culprit->wait[NEW] <= LEAST_SHARE * lock->wait[NEW])
            continue;
        print_figures(stream, culprit->wait, NULL);
        print_culprit(stream, role, culprit);
        shown++;
    }
}

void print_changes(FILE *stream, const struct changes *changes, size_t most_locks)
{
    fprintf(stream, "spinpark: for each second of the old run (%s) and of the new one (%s)\n",
            time_cell(changes->seconds[OLD] * SECOND).text,
            time_cell(changes->seconds[NEW] * SECOND).text);
    fprintf(stream, "%23s  %27s\n", "time spent waiting", "number of waits");
    fprintf(stream, COLUMNS "lock\n", "old", "new", "change", "old", "new", "change");
    print_figures(stream, changes->total.wait, changes->total.waits);
    fputs("(all)\n", stream);
    for (size_t i = 0; i < changes->count && i < most_locks; i++)
        print_lock(stream, changes->role, &changes->locks[i]);
    if (changes->count > most_locks)
        fprintf(stream, "and %zu more, which changed less\n", changes->count - most_locks);
}

/* Whose waiting grew most, or who has most of it now if only the number of waits grew. */
static const struct culprit_change *worst_culprit(const struct lock_change *lock, bool is_in_number)
{
    const struct culprit_change *worst = NULL;
    double most = 0;

    for (size_t i = 0; i < lock->culprit_count; i++) {
        const struct culprit_change *culprit = &lock->culprits[i];
        const double weight = culprit->wait[NEW] - (is_in_number ? 0 : culprit->wait[OLD]);

        if (weight > most) {
            most = weight;
            worst = culprit;
        }
    }
    return worst;
}

void print_growth(FILE *stream, const struct changes *changes, const struct lock_change *lock,
                  bool is_in_number)
{
    struct cell (*const cell_of)(double) = is_in_number ? rate_cell : time_cell;
    const double *value = is_in_number ? lock->waits : lock->wait;
    const struct culprit_change *culprit = worst_culprit(lock, is_in_number);
    char *name = lock_key(lock->lock, false);

    fprintf(stream, "worse: the %s for %s grew from %s to %s a second (%s)\n",
            is_in_number ? "number of waits" : "time spent waiting", name, cell_of(value[OLD]).text,
            cell_of(value[NEW]).text, change_cell(value).text);
    if (culprit)
        print_culprit(stream, changes->role, culprit);
    free(name);
}
