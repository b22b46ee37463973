/* One cell: short rounds in shuffled order, so that drift in the machine's speed hits all alike. */
#include "bench.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

static double quantile_of(struct series series, double quantile)
{
    if (series.count == 0)
        return NAN;
    qsort(series.value, series.count, sizeof *series.value, ascending);
    const double place = quantile * (series.count - 1);
    const double below = series.value[(unsigned)place];
    return below + (series.value[(unsigned)ceil(place)] - below) * (place - floor(place));
}

double median(const struct entrant *entrant, enum metric metric)
{
    return quantile_of(entrant->series[metric], 0.5);
}

double ratio(const struct entrant *entrant, const struct entrant *yardstick, enum metric metric,
             double quantile)
{
    if (!yardstick)
        return NAN;
    struct series ratios = entrant->series[metric];
    if (ratios.count > yardstick->series[metric].count)
        ratios.count = yardstick->series[metric].count;
    for (unsigned i = 0; i < ratios.count; i++)
        ratios.value[i] /= fmax(yardstick->series[metric].value[i], 1e-9);
    return quantile_of(ratios, quantile);
}

static bool in_the_running(const struct entrant *entrant)
{
    return entrant->rival && !entrant->retired && !entrant->skipped;
}

/* By median: the best of each round would be the luckiest, and better than any real lock. */
static const struct entrant *best_rival(const struct race *race)
{
    const struct entrant *best = NULL;
    for (const struct entrant *e = race->entrants; e < race->entrants + race->count; e++)
        if (in_the_running(e) && (!best || median(e, RATE) > median(best, RATE)))
            best = e;
    return best;
}

/* A rival retires once even its better rounds trail the leader, by a margin that narrows. */
static void retire_stragglers(struct race *race, unsigned rounds_run)
{
    if (race->keep_all || rounds_run < 2)
        return;
    const double needed = rounds_run < 3 ? 0.6 : rounds_run < 5 ? 0.85 : 0.97;
    for (struct entrant *e = race->entrants; e < race->entrants + race->count; e++)
        if (in_the_running(e) && e != race->anchor && ratio(e, race->best, RATE, 0.75) < needed)
            e->retired = true;
}

/* Keeps the metrics from `first` to `last`. */
static void run_once(const struct race *race, struct entrant *entrant, const char *cell,
                     enum metric first, enum metric last)
{
    double metrics[METRICS];
    if (entrant->skipped ||
        !run_round(entrant->contender, cell, race->milliseconds, metrics, &entrant->skipped))
        return;
    for (unsigned metric = first; metric <= last; metric++) {
        struct series *series = &entrant->series[metric];
        series->value[series->count++] = metrics[metric];
    }
}

static void shuffle(unsigned *order, unsigned count)
{
    static uint64_t dice;
    for (unsigned i = 0; i < count; i++) {
        dice = work(dice, 1);
        const unsigned other = (unsigned)(dice >> 33) % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}

void run_race(struct race *race)
{
    const bool timed = race->cell.options & TIMED;
    unsigned order[MOST_CONTENDERS] = {0};
    for (unsigned round = 1; round <= race->rounds; round++) {
        shuffle(order, race->count);
        for (unsigned i = 0; i < race->count; i++)
            if (!race->entrants[order[i]].retired)
                run_once(race, &race->entrants[order[i]], race->cell.name, RATE,
                         timed ? WORST_WAIT : MEMORY);
        race->best = best_rival(race);
        retire_stragglers(race, round);
    }

    /* Reading the clock would distort a short operation's rate, so waits get their own rounds. */
    char timed_cell[sizeof race->cell.name + sizeof ":timed"];
    snprintf(timed_cell, sizeof timed_cell, "%s:timed", race->cell.name);
    for (unsigned round = 0; round < race->wait_rounds && !timed; round++)
        for (unsigned i = 0; i < race->count; i++)
            run_once(race, &race->entrants[i], timed_cell, MEDIAN_WAIT, WORST_WAIT);
}
