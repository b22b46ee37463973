/* The driver: which locks race in which cells, and what came of it. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "cell.h"
#include "common.h"

#include <stdio.h>

#define MOST_CONTENDERS 48
#define MOST_ROUNDS     255
#define MOST_SETTINGS   12

/* ---- suites.c ---- */

/* Lists are separated by blanks. The cells are every one of `workers` under every one of `loads`.
 */
struct heat {
    const char *suite;
    const char *workers, *loads;
    const char *subjects; /* the locks being judged */
    const char *rivals;   /* the best of these, by median rate, is the yardstick */
    const char *anchor;   /* a second yardstick, where a target names one lock; or "" */
    unsigned rounds;      /* in each half of the race */
    unsigned milliseconds;
};

extern const struct heat heats[];       /* ends with a null suite */
extern const struct heat quick_heats[]; /* likewise: a minute, with only glibc as a peer */
extern const struct heat custom_heat;   /* for cells from the command line */

/* ---- contenders.c ---- */

struct contender {
    const char *label;
    const char *library;
    char *settings[MOST_SETTINGS + 1]; /* for the environment; ends with NULL */
    bool missed;
};

void define_built_in_contenders(void);

/* From LABEL=LIBRARY[,SETTING=VALUE]..., where LIBRARY is a path or an earlier label. */
const struct contender *define_contender(const char *definition);

/* NULL, and named once on stderr, if its library was not built. */
const struct contender *find_contender(const char *label);

/* Runs one round in a fresh process. False, and `reason` says why, if it had to be skipped. */
bool run_round(const struct contender *contender, const char *cell, unsigned milliseconds,
               double metrics[METRICS], const char **reason);

/* ---- race.c ---- */

struct series {
    unsigned count;
    double value[MOST_ROUNDS];
};

enum half {
    PICKING,
    JUDGING,
    HALVES
};

struct entrant {
    const struct contender *contender;
    const char *label;
    bool rival;
    bool retired;        /* too far behind to be worth more rounds */
    const char *skipped; /* why it cannot run this cell */
    struct series series[HALVES][METRICS];
};

struct race {
    const char *suite;
    struct cell cell;
    unsigned rounds, milliseconds, wait_rounds;
    bool keep_all;
    unsigned count;
    struct entrant entrants[MOST_CONTENDERS + 1];
    /* Any of these may be NULL. The twin is the first subject again, and shows the noise. */
    const struct entrant *subject, *twin, *best, *anchor;
};

void run_race(struct race *race);

unsigned rounds_of(const struct entrant *entrant);

/*
 * These are of the judging rounds, failing that of the picking rounds, and NAN without any. Ratios
 * are taken round by round.
 */
double median(const struct entrant *entrant, enum metric metric);
double ratio(const struct entrant *entrant, const struct entrant *yardstick, enum metric metric,
             double quantile);

/* The fraction by which a ratio of rates in this cell may be off through chance alone. */
double noise(const struct race *race);

/* ---- output.c ---- */

void print_table(const struct race *race, bool brief);
void print_summary(const char *suite); /* of the tables since the last summary */
void write_csv_header(FILE *csv);
void write_csv(FILE *csv, const struct race *race);

#endif
