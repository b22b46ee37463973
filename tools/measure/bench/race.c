/*
 * One cell. Locks take their rounds in shuffled turns, so that drift in the machine's speed hits
 * all alike. The first half of the rounds picks the best rival, and the second half judges: the
 * winner of a noisy race was also lucky, and would look too fast in the rounds that chose it.
 */
#include "bench.h"

#include <math.h>
#include <stdlib.h>

/* ---- Statistics ---- */

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

static double quantile_of(struct series sample, double quantile)
{
    if (sample.count == 0)
        return NAN;
    qsort(sample.value, sample.count, sizeof *sample.value, ascending);
    const double place = quantile * (sample.count - 1);
    const double below = sample.value[(unsigned)place];
    return below + (sample.value[(unsigned)ceil(place)] - below) * (place - floor(place));
}

unsigned rounds_of(const struct entrant *entrant)
{
    return entrant->series[PICKING][RATE].count + entrant->series[JUDGING][RATE].count;
}

double median(const struct entrant *entrant, enum metric metric)
{
    const enum half half = entrant->series[JUDGING][metric].count ? JUDGING : PICKING;
    return quantile_of(entrant->series[half][metric], 0.5);
}

static void add_ratios(struct series *sample, const struct series *over, const struct series *under)
{
    for (unsigned i = 0; i < over->count && i < under->count; i++)
        sample->value[sample->count++] = over->value[i] / fmax(under->value[i], 1e-9);
}

static struct series ratios(const struct entrant *entrant, const struct entrant *yardstick,
                            enum metric metric)
{
    struct series sample = {0};
    for (int half = JUDGING; half >= PICKING && entrant && yardstick && !sample.count; half--)
        add_ratios(&sample, &entrant->series[half][metric], &yardstick->series[half][metric]);
    return sample;
}

double ratio(const struct entrant *entrant, const struct entrant *yardstick, enum metric metric,
             double quantile)
{
    return quantile_of(ratios(entrant, yardstick, metric), quantile);
}

/*
 * Two standard errors of a median of ratios that should all be 1, or the error that this median in
 * fact has, if that is more. Of normal errors, half are within 0.674 of a standard deviation, and
 * the median of n has a standard error of 1.253 / sqrt(n) of them.
 */
double noise(const struct race *race)
{
    struct series errors = ratios(race->twin, race->subject, RATE);
    const double actual = fabs(log(quantile_of(errors, 0.5)));

    for (unsigned i = 0; i < errors.count; i++)
        errors.value[i] = fabs(log(errors.value[i]));
    const double expected = 2 * 1.253 * quantile_of(errors, 0.5) / 0.674 / sqrt(errors.count);
    return expm1(fmax(expected, actual));
}

/* ---- Rounds ---- */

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

typedef bool entrant_test(const struct race *race, const struct entrant *entrant);

/* One round for each entrant that `runs`, of which it keeps the metrics from `first` to `last`. */
static void run_turn(struct race *race, enum half half, entrant_test *runs, const char *cell,
                     enum metric first, enum metric last)
{
    unsigned order[COUNT(race->entrants)] = {0};

    shuffle(order, race->count);
    for (unsigned i = 0; i < race->count; i++) {
        struct entrant *entrant = &race->entrants[order[i]];
        double metrics[METRICS];
        if (entrant->skipped || !runs(race, entrant) ||
            !run_round(entrant->contender, cell, race->milliseconds, metrics, &entrant->skipped))
            continue;
        for (unsigned metric = first; metric <= last; metric++) {
            struct series *series = &entrant->series[half][metric];
            series->value[series->count++] = metrics[metric];
        }
    }
}

static enum metric last_metric(const struct race *race)
{
    return race->cell.options & TIMED ? WORST_WAIT : MEMORY;
}

/* ---- Picking ---- */

static bool in_the_running(const struct entrant *entrant)
{
    return entrant->rival && !entrant->retired && !entrant->skipped;
}

/* The subject runs too, so that it has a ratio to the rivals that are not picked. */
static bool runs_in_picking(const struct race *race, const struct entrant *entrant)
{
    return in_the_running(entrant) || entrant == race->subject;
}

static unsigned rivals_left(const struct race *race)
{
    unsigned count = 0;
    for (unsigned i = 0; i < race->count; i++)
        count += in_the_running(&race->entrants[i]);
    return count;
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
    static const double margins[] = {0.15, 0.6, 0.85, 0.9, 0.97, 0.99};
    const double needed =
        margins[rounds_run < COUNT(margins) ? rounds_run - 1 : COUNT(margins) - 1];

    for (struct entrant *e = race->entrants; e < race->entrants + race->count; e++)
        if (in_the_running(e) && ratio(e, race->best, RATE, 0.75) < needed)
            e->retired = true;
}

static void pick_best_rival(struct race *race)
{
    race->best = best_rival(race);
    for (unsigned round = 1; round <= race->rounds && rivals_left(race) > 1; round++) {
        run_turn(race, PICKING, runs_in_picking, race->cell.name, RATE, last_metric(race));
        race->best = best_rival(race);
        if (!race->keep_all)
            retire_stragglers(race, round);
    }
}

/* ---- Judging ---- */

static bool runs_in_judging(const struct race *race, const struct entrant *entrant)
{
    return !entrant->rival || entrant == race->best || entrant == race->anchor || race->keep_all;
}

static bool has_waits_timed(const struct race *race, const struct entrant *entrant)
{
    return runs_in_judging(race, entrant) && entrant != race->twin;
}

void run_race(struct race *race)
{
    pick_best_rival(race);
    for (unsigned round = 0; round < race->rounds; round++)
        run_turn(race, JUDGING, runs_in_judging, race->cell.name, RATE, last_metric(race));

    /* Reading the clock would distort a short operation's rate, so waits get their own rounds. */
    char timed_cell[sizeof race->cell.name + sizeof ":timed"];
    snprintf(timed_cell, sizeof timed_cell, "%s:timed", race->cell.name);
    for (unsigned round = 0; round < race->wait_rounds && !(race->cell.options & TIMED); round++)
        run_turn(race, JUDGING, has_waits_timed, timed_cell, MEDIAN_WAIT, WORST_WAIT);
}
