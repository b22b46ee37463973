#include "table.h"

#include "culprits.h"
#include "names.h"
#include "profile/format/cells.h"
#include "remarks.h"
#include "sampled.h"
#include "wrappers.h"

#include <inttypes.h>
#include <stdlib.h>

/* With these, a lock's line is 80 columns wide. */
#define NAME_WIDTH   21
#define COLUMNS      " %-16s %9s %6s %6s %6s %6s\n"
#define FRAME_INDENT 20

/* Less than this share of the waiting, in thousandths, is not worth a stack or its callers. */
#define LEAST_FOR_STACK   10
#define LEAST_FOR_CALLERS 100

struct table {
    FILE *stream;
    struct table_style style;
    uint64_t total_wait;
    bool has_several_processes;
};

/* Frees the text. */
static void print_after(FILE *stream, const char *prefix, char *text)
{
    if (*text)
        fprintf(stream, "%s%s", prefix, text);
    free(text);
}

static void print_frame(FILE *stream, const json_t *frame)
{
    print_after(stream, "", function_name(frame));
    print_after(stream, "  ", source_position(frame));
}

/* What starts a thread or a program tells nothing of the caller. */
static bool is_worth_naming(const json_t *frame)
{
    const char *module = spk_base_name(text_in(frame, "module"));

    return !is_library_frame(frame) && strcmp(text_in(frame, "function"), "_start") != 0 &&
           !starts_with(module, "libc.so") && !starts_with(module, "libstdc++");
}

/* A skipped frame of the program's own is named too, in case it was more than a wrapper. */
static void print_stack(FILE *stream, const json_t *stack, size_t first, size_t callers)
{
    const json_t *skipped = first > 0 ? json_array_get(stack, first - 1) : NULL;

    print_frame(stream, json_array_get(stack, first));
    if (skipped && !is_library_frame(skipped))
        print_after(stream, "  via ", function_name(skipped));
    fputc('\n', stream);
    for (size_t i = first + 1; callers > 0 && i < json_array_size(stack); i++) {
        if (!is_worth_naming(json_array_get(stack, i)))
            continue;
        fprintf(stream, "%*s  from ", FRAME_INDENT, "");
        print_frame(stream, json_array_get(stack, i));
        fputc('\n', stream);
        callers--;
    }
}

static void print_role(const struct table *table, const json_t *lock, enum role role)
{
    json_t *culprits = find_culprits(lock, role);
    const uint64_t total = number_in(lock, "total_wait_ns");
    const char *heading = role == ROLE_HOLDER ? "held by" : "waited in";
    size_t shown = 0;

    for (; shown < min_u64(json_array_size(culprits), table->style.stacks); shown++) {
        const json_t *culprit = json_array_get(culprits, shown);
        const json_t *stack = json_object_get(culprit, "stack");
        const uint64_t wait = number_in(culprit, "wait_ns");
        const bool has_callers = share(wait, table->total_wait, 1000) >= LEAST_FOR_CALLERS;

        if (shown > 0 && share(wait, total, 1000) < LEAST_FOR_STACK)
            break;
        fprintf(table->stream, "    %-10s%3u%%  ", shown ? "" : heading, share(wait, total, 100));
        if (json_array_size(stack) == 0)
            fputs("(not seen)\n", table->stream);
        else
            print_stack(table->stream, stack, (size_t)number_in(culprit, "frame"),
                        has_callers ? table->style.callers : 0);
    }
    if (shown < json_array_size(culprits) && !table->style.is_live)
        fprintf(table->stream, "%*sand %zu more\n", FRAME_INDENT, "",
                json_array_size(culprits) - shown);
    json_decref(culprits);
}

/* Starts or continues the line of details. */
static FILE *detail(const struct table *table, bool *has_any)
{
    fputs(*has_any ? ", " : "    ", table->stream);
    *has_any = true;
    return table->stream;
}

static void print_processes(FILE *stream, const json_t *lock)
{
    const json_t *processes = json_object_get(lock, "pids");

    print_after(stream, "in ", cleaned(spk_base_name(text_in(lock, "program"))));
    if (json_array_size(processes) == 1)
        fprintf(stream, " (pid %" JSON_INTEGER_FORMAT ")",
                json_integer_value(json_array_get(processes, 0)));
    else
        fprintf(stream, " (%zu processes)", json_array_size(processes));
}

/* What the columns have no room for. */
static void print_details(const struct table *table, const json_t *lock)
{
    const bool is_destroyed = strcmp(text_in(lock, "state"), "destroyed") == 0;
    bool has_any = false;

    if (table->has_several_processes)
        print_processes(detail(table, &has_any), lock);
    if (is_destroyed && number_in(lock, "count") > 1)
        fprintf(detail(table, &has_any), "%s destroyed locks",
                spk_count_cell(number_in(lock, "count")).text);
    else if (is_destroyed)
        fputs("destroyed", detail(table, &has_any));
    if (strcmp(text_in(lock, "state"), "untracked") == 0)
        fputs("no room to track them one by one", detail(table, &has_any));
    if (number_in(lock, "timeouts"))
        fprintf(detail(table, &has_any), "%s timed out",
                spk_count_cell(number_in(lock, "timeouts")).text);
    if (json_is_true(json_object_get(lock, "replaced")))
        fputs("replaced", detail(table, &has_any));
    if (!is_libcs(lock) && !is_sampled(lock))
        fprintf(detail(table, &has_any), "%u%% won by spinning, %s parks, budget %s",
                share(number_in(lock, "spin_wins"), number_in(lock, "contended"), 100),
                spk_count_cell(number_in(lock, "parks")).text,
                spk_time_cell(number_in(lock, "budget_ns")).text);
    if (has_any)
        fputc('\n', table->stream);
}

static void print_lock(const struct table *table, const json_t *lock, size_t rank)
{
    const json_t *origin = origin_if_nameless(lock);
    char *name = lock_name(lock);
    char *kind = cleaned(*text_in(lock, "kind") ? text_in(lock, "kind") : "spinpark");
    const int padding = NAME_WIDTH - spk_width_of(name);

    if (padding >= 0)
        fprintf(table->stream, "%2zu  %s%*s", rank, name, padding, "");
    else
        fprintf(table->stream, "%2zu  %s\n    %*s", rank, name, NAME_WIDTH, "");
    fprintf(table->stream, COLUMNS, kind, spk_count_cell(waits_of(lock)).text,
            spk_time_cell(number_in(lock, "total_wait_ns")).text,
            is_sampled(lock) ? "-" : spk_time_cell(number_in(lock, "p50_ns")).text,
            is_sampled(lock) ? "-" : spk_time_cell(number_in(lock, "p99_ns")).text,
            spk_time_cell(number_in(lock, "worst_wait_ns")).text);
    free(kind);
    free(name);

    print_details(table, lock);
    if (origin) {
        fprintf(table->stream, "    %-*s", FRAME_INDENT - 4, "initialised in");
        print_stack(table->stream, origin, first_telling_frame(lock, origin),
                    table->style.callers > 0);
    }
    for (int role = 0; role < ROLES; role++)
        if (table->style.shows[role])
            print_role(table, lock, (enum role)role);
}

static void print_heading(const struct table *table, const json_t *report, uint64_t processes)
{
    const uint64_t waits = waits_of(json_object_get(report, "totals"));

    fputs("spinpark:", table->stream);
    print_after(table->stream, " ", cleaned(spk_base_name(text_in(report, "program"))));
    if (processes > 1)
        fprintf(table->stream, " (%" PRIu64 " processes)", processes);
    else if (!table->style.is_live)
        fprintf(table->stream, " (pid %" PRIu64 ")", number_in(report, "pid"));
    fprintf(table->stream, " waited %s%s time%s, for %s in all, %s %s",
            is_sampled(report) ? "at least " : "", spk_count_cell(waits).text, plural(waits),
            spk_time_cell(table->total_wait).text, table->style.is_live ? "in the last" : "over",
            spk_time_cell(number_in(report, "elapsed_ns")).text);
    print_sampling(table->stream, report);
    fputc('\n', table->stream);
}

void print_table(FILE *stream, const json_t *report, struct table_style style)
{
    const json_t *locks = json_object_get(report, "locks");
    const size_t shown = (size_t)min_u64(json_array_size(locks), style.locks);
    const uint64_t processes = number_in(json_object_get(report, "processes"), "followed");
    const struct table table = {stream, style,
                                number_in(json_object_get(report, "totals"), "total_wait_ns"),
                                processes > 1};

    print_heading(&table, report, processes);
    if (shown > 0)
        fprintf(stream, "    %-*s" COLUMNS, NAME_WIDTH, "lock", "kind", "waits", "total", "p50",
                "p99", "worst");
    for (size_t i = 0; i < shown; i++)
        print_lock(&table, json_array_get(locks, i), i + 1);
    if (shown < json_array_size(locks))
        fprintf(stream, "and %zu more; the JSON lists them all\n", json_array_size(locks) - shown);
    if (!style.is_live)
        print_remarks(stream, report);
}
