#include "cell.h"

#include "common.h"

#include <ctype.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_WORKERS 100000
#define MOST_LOCKS   100000000
#define LONGEST_SPAN 10000000000U

unsigned usable_cpus(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        err(EXIT_FAILURE, "sched_getaffinity");
    return (unsigned)CPU_COUNT(&allowed);
}

/* Each of these moves `*text` past what it recognises. */

static bool take(const char **text, const char *word)
{
    if (strncmp(*text, word, strlen(word)) != 0)
        return false;
    *text += strlen(word);
    return true;
}

static bool take_number(const char **text, uint64_t most, uint64_t *number)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end = NULL;
    *number = strtoull(*text, &end, 10);
    *text = end;
    return *number <= most;
}

static bool take_count(const char **text, unsigned least, unsigned most, unsigned *count)
{
    uint64_t number = 0;
    const bool valid = take_number(text, most, &number) && number >= least;
    *count = (unsigned)number;
    return valid;
}

static bool take_span(const char **text, struct span *span)
{
    span->asleep = take(text, "sleep");
    return take_number(text, LONGEST_SPAN, &span->nanoseconds);
}

static bool take_phase(const char **text, struct cell *cell)
{
    struct phase *phase = &cell->phase[cell->phases++];
    return take_span(text, &phase->hold) && take(text, "/") && take_span(text, &phase->think);
}

static bool take_workers(const char **text, struct cell *cell)
{
    uint64_t count = 0;
    if (!take_number(text, MOST_WORKERS, &count) || count == 0)
        return false;
    cell->workers = (unsigned)count * (take(text, "x") ? usable_cpus() : 1);
    cell->processes = take(text, "p");
    return cell->processes || take(text, "t");
}

static bool take_option(const char **text, struct cell *cell)
{
    static const struct {
        const char *name;
        enum cell_option option;
    } options[] = {
        {"pinned", PINNED},
        {"apart", APART},
        {"timed", TIMED},
        {"turns", TURNS},
        {"onecpu-late", ONE_CPU_LATE},
        {"onecpu", ONE_CPU},
        {"quota", QUOTA},
        {"fifo", FIFO},
        {"cancelled", CANCELLED},
        {"forked", FORKED},
        {"coupled", COUPLED},
        {"hogs", HOGS},
        {"outside", OUTSIDE},
        {"ping-pong", PING_PONG},
        {"broadcast", BROADCAST},
        {"ring", RING},
    };
    for (size_t i = 0; i < COUNT(options); i++) {
        if (take(text, options[i].name)) {
            cell->options |= options[i].option;
            return true;
        }
    }
    if (take(text, "writes=")) {
        cell->options |= READS;
        return take_count(text, 0, 100, &cell->write_percent);
    }
    if (take(text, "queue=")) {
        cell->options |= QUEUE;
        return take_count(text, 1, MOST_LOCKS, &cell->queue_slots);
    }
    return take(text, "locks=") && take_count(text, 1, MOST_LOCKS, &cell->locks);
}

struct cell parse_cell(const char *text)
{
    struct cell cell = {.locks = 1};
    const char *rest = text;
    bool valid = take_workers(&rest, &cell);
    valid = valid && snprintf(cell.name, sizeof cell.name, "%u%c%s", cell.workers,
                              cell.processes ? 'p' : 't', rest) < (int)sizeof cell.name;
    valid = valid && take(&rest, ":") && take_phase(&rest, &cell);
    if (valid && take(&rest, "+"))
        valid = take_phase(&rest, &cell);
    while (valid && *rest)
        valid = take(&rest, ":") && take_option(&rest, &cell);
    if (!valid)
        errx(EXIT_USAGE, "'%s' is not a cell.\n%s", text, CELL_SYNTAX);
    if (cell.options & COUPLED && cell.phases > 1)
        errx(EXIT_USAGE, "'%s': hand over hand takes one phase", text);
    if (cell.options & (READS | SIGNALS) && (cell.phases > 1 || cell.locks > 1 || cell.processes))
        errx(EXIT_USAGE, "'%s': readers and conditions take one phase, one lock and threads", text);
    if (cell.options & SIGNALS &&
        (cell.workers < 2 || (cell.options & PING_PONG && cell.workers > 2)))
        errx(EXIT_USAGE, "'%s': conditions take two workers or more, and ping-pong exactly two",
             text);
    if (cell.options & RING && cell.workers > LARGEST_RING)
        errx(EXIT_USAGE, "'%s': a ring takes at most %d workers", text, LARGEST_RING);

    /* Reading the clock twice is lost in a hold this long. */
    const bool slow = cell.phases == 1 && cell.phase[0].hold.nanoseconds >= 10000;
    if ((slow && !(cell.options & SIGNALS)) || cell.options & (TURNS | FIFO))
        cell.options |= TIMED;
    return cell;
}
