/* Sets a round up, watches it, checks the count and prints the metrics. */
#include "round.h"

#include <fcntl.h>
#include <malloc.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define MILLISECOND       ((uint64_t)1000000)
#define SLICES_FOR_PHASES 8U

struct totals {
    uint64_t time, cpu, operations;
};

static void *allocate(size_t bytes, bool shared)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        (shared ? MAP_SHARED : MAP_PRIVATE) | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (memory == MAP_FAILED)
        err(EXIT_FAILURE, "cannot map %zu bytes", bytes);
    return memory;
}

/* The sixth field of statm: data, heap and every other private writable mapping. */
static double writable_kib(void)
{
    char text[256] = "";
    const int file = open("/proc/self/statm", O_RDONLY);
    if (file < 0 || read(file, text, sizeof text - 1) < 0)
        err(EXIT_FAILURE, "/proc/self/statm");
    close(file);
    char *field = text;
    double pages = 0;
    for (int i = 0; i < 6; i++)
        pages = strtod(field, &field);
    return pages * (double)sysconf(_SC_PAGESIZE) / 1024;
}

static uint64_t operations(const struct round *round)
{
    uint64_t total = 0;
    for (unsigned i = 0; i < round->cell.workers; i++)
        total += round->workers[i].operations;
    return total;
}

/* Threads' own clocks are exact, where the process's lags by up to a tick for each busy CPU. */
static struct totals sample(const struct round *round)
{
    struct totals totals = {0};
    for (int attempt = 0; attempt < 5; attempt++) {
        const uint64_t start = now();
        totals.cpu = 0;
        for (unsigned i = 0; i < round->cell.workers; i++)
            totals.cpu += read_clock(round->workers[i].cpu_clock);
        totals.operations = operations(round);
        totals.time = now();
        const bool preempted = totals.time - start > 100000 + 2000U * round->cell.workers;
        if (!preempted)
            break;
    }
    return totals;
}

static void measure_rate(struct round *round, uint64_t length, double *metrics)
{
    const unsigned phases = round->cell.phases;
    const unsigned slices = phases > 1 ? SLICES_FOR_PHASES : 1;
    struct totals spent[COUNT(round->cell.phase)] = {{0}};
    struct totals before = sample(round);
    for (unsigned slice = 0; slice < slices; slice++) {
        round->phase = slice % phases;
        nap(length / slices);
        const struct totals after = sample(round);
        spent[round->phase].time += after.time - before.time;
        spent[round->phase].cpu += after.cpu - before.cpu;
        spent[round->phase].operations += after.operations - before.operations;
        before = after;
    }
    metrics[RATE] = metrics[CPU] = 1;
    for (unsigned phase = 0; phase < phases; phase++) {
        /* A lock that stood still is credited with one operation, to keep ratios finite. */
        const double done = fmax(1, (double)spent[phase].operations);
        metrics[RATE] *= pow(done * 1e9 / (double)spent[phase].time, 1.0 / phases);
        metrics[CPU] *= pow((double)spent[phase].cpu / done, 1.0 / phases);
    }
}

static double least_share(const struct round *round, const uint64_t *at_start)
{
    double least = INFINITY;
    double total = 0;
    for (unsigned i = 0; i < round->cell.workers; i++) {
        const double done = (double)(round->workers[i].operations - at_start[i]);
        least = fmin(least, done);
        total += done;
    }
    return least * round->cell.workers / fmax(1, total);
}

static void add_pending_waits(const struct round *round, struct histogram *waits)
{
    for (unsigned i = 0; i < round->cell.workers && !(round->cell.options & TURNS); i++) {
        const uint64_t time = now();
        const uint64_t since = round->workers[i].waiting_since;
        if (since != 0 && since < time)
            histogram_add(waits, time - since);
    }
}

static void measure(struct round *round, uint64_t length, double *metrics)
{
    static struct histogram waits;
    uint64_t *at_start = allocate(round->cell.workers * sizeof *at_start, false);
    /* Where permitted, so that a crowd of spinners cannot stretch the round. */
    take_real_time_priority(2);
    metrics[MEMORY] -= writable_kib();
    pthread_barrier_wait(&round->gate);
    nap(length / 4);

    round->stage = MEASURING;
    for (unsigned i = 0; i < round->cell.workers; i++)
        at_start[i] = round->workers[i].operations;
    measure_rate(round, length, metrics);
    metrics[LEAST_SHARE] = least_share(round, at_start);
    add_pending_waits(round, &waits);
    round->stage = OVER;

    metrics[MEMORY] += writable_kib();
    for (unsigned i = 0; i < round->cell.workers; i++)
        histogram_merge(&waits, &round->workers[i].waits);
    metrics[MEDIAN_WAIT] = (double)histogram_quantile(&waits, 0.5);
    metrics[P999_WAIT] = (double)histogram_quantile(&waits, 0.999);
    metrics[WORST_WAIT] = (double)waits.worst;
}

static uint64_t writes(const struct round *round)
{
    uint64_t total = 0;
    for (unsigned i = 0; i < round->cell.workers; i++)
        total += round->workers[i].writes;
    return round->cell.options & READS ? total : operations(round);
}

/*
 * The guarded counters must add up to the workers' own. A collapsed lock takes seconds to drain,
 * so this waits only for a moment at which nobody is between the two increments.
 */
static void check_count(const struct round *round)
{
    const uint64_t deadline = now() + 3000 * MILLISECOND;
    for (;;) {
        const uint64_t done = writes(round);
        uint64_t counted = 0;
        for (unsigned i = 0; i < round->cell.locks; i++)
            counted += round->slots[i].count[0] + round->slots[i].count[1];
        if (counted == done && writes(round) == done)
            return;
        if (now() > deadline)
            errx(EXIT_FAILURE, "the lock did not exclude: %.0f operations, %.0f counted",
                 (double)done, (double)counted);
        nap(MILLISECOND / 4);
    }
}

static void end_processes(const struct round *round)
{
    for (unsigned i = 0; i < round->cell.workers && round->cell.processes; i++)
        kill(round->workers[i].process, SIGKILL);
    while (wait(NULL) > 0)
        continue;
}

static void init_locks(struct round *round)
{
    const struct cell *cell = &round->cell;

    if (cell->options & COUPLED && round->peer.holds_one_at_a_time)
        skip("cannot hold two locks");
    if (cell->options & READS && !round->rwlock.read)
        skip("has no reader-writer lock");
    if (cell->options & SIGNALS && !round->cond.wait)
        skip("has no condition variable");
    for (size_t i = 0; cell->options & SIGNALS && i < COUNT(round->conds); i++)
        round->cond.init(&round->conds[i]);
    if (cell->options & READS)
        round->rwlock.init(round->slots->lock);
    for (unsigned i = 0; i < cell->locks && !(cell->options & READS); i++)
        if (!round->peer.init(round->slots[i].lock, cell->processes))
            skip("does not work between processes");
}

int main(int argc, char **argv)
{
    if (argc < 4 || argc > 5)
        errx(EXIT_USAGE, "usage: bench-round LIBRARY CELL MILLISECONDS [STEPS_PER_MICROSECOND]");
    die_with_parent();
    const struct cell cell = parse_cell(argv[2]);
    confine_before_loading(&cell);

    struct round *round = allocate(sizeof *round, cell.processes);
    round->cell = cell;
    round->timed = cell.options & TIMED;
    round->steps_per_microsecond = argv[4] ? strtoull(argv[4], NULL, 10) : steps_per_microsecond();
    round->slots = allocate(cell.locks * sizeof *round->slots, cell.processes);
    round->workers = allocate(cell.workers * sizeof *round->workers, cell.processes);

    mallopt(M_TOP_PAD, 0); /* or the heap's first, generous growth would count as the library's */
    double metrics[METRICS] = {[MEMORY] = -writable_kib()};
    load_library(round, argv[1]);
    init_locks(round);
    metrics[MEMORY] += writable_kib();

    const uint64_t milliseconds = strtoull(argv[3], NULL, 10);
    alarm((unsigned)(milliseconds / 500) + 60); /* ends a round that hangs */
    confine_after_loading(&cell);
    if (cell.options & (CANCELLED | FORKED))
        lose_waiters(round);
    start_workers(round);
    if (cell.options & HOGS)
        start_hogs();
    measure(round, milliseconds * MILLISECOND, metrics);
    end_hogs();
    check_count(round);
    end_processes(round);

    for (int metric = 0; metric < METRICS; metric++)
        printf("%.6g%c", metrics[metric], metric + 1 < METRICS ? ' ' : '\n');
    fflush(stdout);
    /* Workers may still be inside the lock, so no destructor may run, unless one has news. */
    if (getenv("SPINPARK_VERBOSE"))
        exit(EXIT_SUCCESS);
    _exit(EXIT_SUCCESS);
}
