/* The table for people and the CSV for the verdict and the charts. */
#include "bench.h"

#include <math.h>

#define HEADING "  %-20s %6s %9s %7s %11s %9s %9s %9s %6s\n"

/* Each subject's ratios to the best rival, over this suite's cells. */
static struct tally {
    const struct contender *contender;
    unsigned cells;
    double log_sum, worst;
    struct cell worst_cell;
} tallies[MOST_CONTENDERS];

static void tally(const struct contender *contender, const struct cell *cell, double of_best)
{
    struct tally *t = tallies;
    while (t->contender && t->contender != contender)
        t++;
    if (!t->contender || of_best < t->worst) {
        t->worst = of_best;
        t->worst_cell = *cell;
    }
    t->contender = contender;
    t->cells++;
    t->log_sum += log(of_best);
}

void print_summary(const char *suite)
{
    for (struct tally *t = tallies; t < tallies + COUNT(tallies) && t->contender; t++) {
        if (t->cells > 1)
            printf("%s, %s: geometric mean %.3f of the best over %u cells; worst %.2f, in %s\n",
                   suite, t->contender->label, exp(t->log_sum / t->cells), t->cells, t->worst,
                   t->worst_cell.name);
        *t = (struct tally){0};
    }
}

static void print_time(double nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; nanoseconds >= 999.5 && unit + 1 < COUNT(units); unit++)
        nanoseconds /= 1000;
    if (isnan(nanoseconds))
        printf(" %9s", "-");
    else
        printf(" %6.3g %-2s", nanoseconds, units[unit]);
}

static void print_row(const struct race *race, const struct entrant *e)
{
    printf("  %-20s", e->label);
    if (e->skipped) {
        printf(" skipped: %s\n", e->skipped);
        return;
    }
    printf(" %6u %9.4g", rounds_of(e), median(e, RATE) / 1e6);
    if (e == race->best || !race->best)
        printf(" %7s %11s", race->best ? "best" : "-", "");
    else
        printf(" %7.3f %5.2f-%-5.2f", ratio(e, race->best, RATE, 0.5),
               ratio(e, race->best, RATE, 0.25), ratio(e, race->best, RATE, 0.75));
    print_time(median(e, CPU));
    print_time(median(e, race->cell.options & TURNS ? MEDIAN_WAIT : P999_WAIT));
    print_time(median(e, WORST_WAIT));
    printf(" %6.2f\n", median(e, LEAST_SHARE));
}

void print_table(const struct race *race, bool brief)
{
    printf("%s  (%s, rounds of %u ms", race->cell.name, race->suite, race->milliseconds);
    if (!isnan(noise(race)))
        printf(", noise %.0f%%", 100 * noise(race));
    puts(")");
    static bool headed;
    if (!brief || !headed)
        printf(HEADING, "", "rounds", "Mop/s", "of best", "quartiles ", "CPU/op",
               race->cell.options & TURNS ? "hand-over" : "p99.9", "worst", "share");
    headed = true;
    for (const struct entrant *e = race->entrants; e < race->entrants + race->count; e++) {
        if (!brief || (!e->rival && e != race->twin) || e == race->best || e == race->anchor)
            print_row(race, e);
        if (!e->rival && e != race->twin && !e->skipped && race->best)
            tally(e->contender, &race->cell, ratio(e, race->best, RATE, 0.5));
    }
    fflush(stdout);
}

void write_csv_header(FILE *csv)
{
    fputs("suite,cell,lock,role,rounds,rate,cpu_ns,least_share,memory_kib,median_wait_ns,"
          "p999_wait_ns,worst_wait_ns,best,of_best,of_best_q1,of_best_q3,anchor,rate_of_anchor,"
          "cpu_of_anchor,worst_wait_of_anchor,noise,subject_of_this\n",
          csv);
}

static void write_number(FILE *csv, double number)
{
    fputc(',', csv);
    if (!isnan(number))
        fprintf(csv, "%.4g", number);
}

static const char *role_of(const struct race *race, const struct entrant *entrant)
{
    if (entrant == race->twin)
        return "twin";
    return entrant->rival ? "rival" : "subject";
}

void write_csv(FILE *csv, const struct race *race)
{
    for (const struct entrant *e = race->entrants; e < race->entrants + race->count; e++) {
        if (e->skipped)
            continue;
        fprintf(csv, "%s,%s,%s,%s,%u", race->suite, race->cell.name, e->label, role_of(race, e),
                rounds_of(e));
        for (enum metric metric = RATE; metric < METRICS; metric++)
            write_number(csv, median(e, metric));
        fprintf(csv, ",%s", race->best ? race->best->contender->label : "");
        write_number(csv, ratio(e, race->best, RATE, 0.5));
        write_number(csv, ratio(e, race->best, RATE, 0.25));
        write_number(csv, ratio(e, race->best, RATE, 0.75));
        fprintf(csv, ",%s", race->anchor ? race->anchor->contender->label : "");
        write_number(csv, ratio(e, race->anchor, RATE, 0.5));
        write_number(csv, ratio(e, race->anchor, CPU, 0.5));
        write_number(csv, ratio(e, race->anchor, WORST_WAIT, 0.5));
        write_number(csv, noise(race));
        write_number(csv, ratio(race->subject, e, RATE, 0.5));
        fputc('\n', csv);
    }
    fflush(csv);
}
