#include "table.h"

#include "../common.h"
#include "culprits.h"
#include "names.h"
#include "profile/format/advice.h"
#include "profile/format/cells.h"
#include "profile/format/table.h"
#include "remarks.h"
#include "sampled.h"
#include "wrappers.h"

#include <inttypes.h>
#include <stdlib.h>

/* Less than this share of the waiting, in thousandths, is not worth a stack or its callers. */
#define LEAST_FOR_STACK   10
#define LEAST_FOR_CALLERS 100

struct table {
    struct output *output;
    struct table_style style;
    uint64_t total_wait;
    bool has_several_processes;
};

/* Frees the text. */
static void print_line(const struct table *table, const char *heading, const char *figure,
                       char *text)
{
    spk_table_line(table->output, heading, figure, text);
    free(text);
}

/* To be freed. */
static char *frame_between(const char *before, const json_t *frame, const char *after)
{
    char *function = function_name(frame);
    char *position = source_position(frame);
    char *text = formatted("%s%s%s%s%s", before, function, *position ? "  " : "", position, after);

    free(position);
    free(function);
    return text;
}

/* What starts a thread or a program tells nothing of the caller. */
static bool is_worth_naming(const json_t *frame)
{
    const char *module = spk_base_name(text_in(frame, "module"));

    return !is_library_frame(frame) && strcmp(text_in(frame, "function"), "_start") != 0 &&
           !starts_with(module, "libc.so") && !starts_with(module, "libstdc++");
}

/* A skipped frame of the program's own is named too, in case it was more than a wrapper. */
static char *describe_stack(const json_t *stack, size_t first)
{
    const json_t *skipped = first > 0 ? json_array_get(stack, first - 1) : NULL;

    if (json_array_size(stack) == 0)
        return formatted("(not seen)");
    if (!skipped || is_library_frame(skipped))
        return frame_between("", json_array_get(stack, first), "");

    char *wrapper = function_name(skipped);
    char *via = formatted("  via %s", wrapper);
    char *text = frame_between("", json_array_get(stack, first), via);
    free(via);
    free(wrapper);
    return text;
}

static void print_callers(const struct table *table, const json_t *stack, size_t first, size_t most)
{
    for (size_t i = first + 1; most > 0 && i < json_array_size(stack); i++) {
        if (is_worth_naming(json_array_get(stack, i))) {
            print_line(table, "", "", frame_between("  from ", json_array_get(stack, i), ""));
            most--;
        }
    }
}

/* To be freed. */
static char *describe_activity(const json_t *culprit, const struct holds *holds, const char *call)
{
    static const char *const activities[ACTIVITIES] = {"running", "waiting for a CPU", "asleep"};
    const uint64_t looks = looks_in(holds);
    const char *separator = ": ";
    char *function = function_name(culprit_frame(culprit));
    char *text = NULL;
    size_t length = 0;
    FILE *line = open_text(&text, &length);

    fputs(function, line);
    free(function);
    for (int i = 0; looks >= ENOUGH_LOOKS && i < ACTIVITIES; i++) {
        if (share(holds->looks[i], looks, 100) < 5)
            continue;
        fprintf(line, "%s%u%% %s", separator, share(holds->looks[i], looks, 100), activities[i]);
        if (i == ASLEEP && *call)
            fprintf(line, " in %s", call);
        separator = ", ";
    }
    if (holds->brief_wait > holds->long_wait / 4)
        fprintf(line, " (%u%% of its blame is for holds under 100us)",
                share(holds->brief_wait, holds->brief_wait + holds->long_wait, 100));
    close_text(line);
    return text;
}

static void print_holds(const struct table *table, const json_t *culprits, size_t count)
{
    const char *heading = "holding";

    for (size_t i = 0; i < count; i++) {
        const json_t *culprit = json_array_get(culprits, i);
        const char *call = NULL;
        const struct holds holds = holds_of(culprit, &call);

        if (holds.long_wait > holds.brief_wait / 4)
            print_line(table, heading, spk_time_cell(long_hold_in(&holds)).text,
                       describe_activity(culprit, &holds, call));
        else if (holds.brief_wait)
            print_line(table, heading, "<100us", function_name(culprit_frame(culprit)));
        else
            continue;
        heading = "";
    }
}

static void print_role(const struct table *table, const json_t *lock, enum role role)
{
    json_t *culprits = find_culprits(lock, role);
    const uint64_t total = whole_wait_of(lock);
    const char *heading = role == ROLE_HOLDER ? "held by" : "waited in";
    size_t shown = 0;

    for (; shown < min_u64(json_array_size(culprits), table->style.stacks); shown++) {
        const json_t *culprit = json_array_get(culprits, shown);
        const json_t *stack = json_object_get(culprit, "stack");
        const size_t first = (size_t)number_in(culprit, "frame");
        const uint64_t wait = number_in(culprit, "wait_ns");

        if (shown > 0 && share(wait, total, 1000) < LEAST_FOR_STACK)
            break;
        char *text = describe_stack(stack, first);
        spk_table_share(table->output, shown ? "" : heading, wait, total, text);
        free(text);
        if (share(wait, table->total_wait, 1000) >= LEAST_FOR_CALLERS)
            print_callers(table, stack, first, table->style.callers);
    }
    if (!table->style.is_live)
        spk_table_more(table->output, shown, json_array_size(culprits));
    print_holds(table, culprits, shown);
    json_decref(culprits);
}

/* To be freed. */
static char *describe_thread(const char *prefix, const json_t *lock, const json_t *thread)
{
    const json_t *stack = json_object_get(thread, "stack");
    const char *state = text_in(thread, "state");
    const char *call = text_in(thread, "asleep_in");
    char *text = formatted("%sthread %" PRIu64 "%s%s%s%s%s", prefix, number_in(thread, "thread"),
                           *state ? ", " : "", state, *call ? " in " : "", call,
                           json_array_size(stack) ? ": " : "");

    if (json_array_size(stack) == 0)
        return text;
    char *whole = frame_between(text, json_array_get(stack, first_telling_frame(lock, stack)), "");
    free(text);
    return whole;
}

static void print_pendings(const struct table *table, const json_t *lock)
{
    const json_t *pendings = json_object_get(lock, "in_progress");
    const size_t shown = (size_t)min_u64(json_array_size(pendings), table->style.stacks);

    for (size_t i = 0; i < shown; i++) {
        const json_t *pending = json_array_get(pendings, i);
        const json_t *holder = json_object_get(pending, "holder");
        const json_t *next = i + 1 < shown ? json_array_get(pendings, i + 1) : NULL;

        print_line(table, i ? "" : "waiting", spk_time_cell(number_in(pending, "wait_ns")).text,
                   describe_thread("", lock, pending));
        if (json_is_object(holder) && !json_equal(holder, json_object_get(next, "holder")))
            print_line(table, "", "", describe_thread("  behind ", lock, holder));
    }
    spk_table_more(table->output, shown, json_array_size(pendings));
}

/* A process's own report has only the offset of a family's member. */
static char *name_of_hottest(const json_t *lock)
{
    json_t *hottest = json_deep_copy(json_object_get(lock, "hottest"));

    if (!json_object_get(hottest, "symbol"))
        json_object_set(hottest, "symbol", json_object_get(lock, "symbol"));
    char *name = lock_name(hottest);
    json_decref(hottest);
    return name;
}

static void print_figures(const struct table *table, const json_t *lock, size_t rank)
{
    const json_t *processes = json_object_get(lock, "pids");
    const json_t *pendings = uncounted_waits_of(lock);
    char *name = lock_name(lock);
    char *hottest = name_of_hottest(lock);

    spk_table_lock(
        table->output,
        &(struct table_lock){
            .rank = rank,
            .name = name,
            .kind = *text_in(lock, "kind") ? text_in(lock, "kind") : "spinpark",
            .contended = number_in(lock, "contended"),
            .timeouts = number_in(lock, "timeouts"),
            .wait = number_in(lock, "total_wait_ns"),
            .p50 = number_in(lock, "p50_ns"),
            .p99 = number_in(lock, "p99_ns"),
            .worst = number_in(lock, "worst_wait_ns"),
            .pending = json_array_size(pendings),
            .pending_wait = pending_wait_of(lock),
            .longest_pending = number_in(json_array_get(pendings, 0), "wait_ns"),
            .count = number_in(lock, "count"),
            .destroyed = strcmp(text_in(lock, "state"), "destroyed") == 0 ? UINT64_MAX : 0,
            .hottest = hottest,
            .hottest_percent = hottest_percent_of(lock),
            .program = table->has_several_processes ? text_in(lock, "program") : "",
            .process = (uint64_t)json_integer_value(json_array_get(processes, 0)),
            .processes = json_array_size(processes),
            .is_replaced = json_is_true(json_object_get(lock, "replaced")),
            .is_sampled = is_sampled(lock),
            .is_spinparks = !is_libcs(lock) && !is_sampled(lock),
            .spin_wins = number_in(lock, "spin_wins"),
            .parks = number_in(lock, "parks"),
            .budget = number_in(lock, "budget_ns"),
        });
    free(hottest);
    free(name);
}

static void print_lock(const struct table *table, const json_t *lock, size_t rank)
{
    const json_t *origin = origin_if_nameless(lock);

    print_figures(table, lock, rank);
    if (origin) {
        const size_t first = first_telling_frame(lock, origin);
        print_line(table, "initialised in", "", describe_stack(origin, first));
        print_callers(table, origin, first, table->style.callers > 0);
    }
    for (int role = 0; role < ROLES; role++)
        if (table->style.shows[role])
            print_role(table, lock, (enum role)role);
    print_pendings(table, lock);
}

static struct table_heading heading_of(const json_t *report, bool is_live)
{
    const json_t *locks = json_object_get(report, "locks");
    const json_t *totals = json_object_get(report, "totals");
    struct table_heading heading = {
        .program = text_in(report, "program"),
        .process = is_live ? 0 : number_in(report, "pid"),
        .processes = number_in(json_object_get(report, "processes"), "followed"),
        .waits = waits_of(totals),
        .wait = number_in(totals, "total_wait_ns"),
        .elapsed = number_in(report, "elapsed_ns"),
        .is_sampled = is_sampled(report),
        .samples = samples_in(report),
        .is_live = is_live,
        .has_rows = json_array_size(locks) > 0,
    };

    for (size_t i = 0; i < json_array_size(locks); i++) {
        heading.pending += json_array_size(uncounted_waits_of(json_array_get(locks, i)));
        heading.pending_wait += pending_wait_of(json_array_get(locks, i));
    }
    return heading;
}

void print_table(FILE *stream, const json_t *report, struct table_style style)
{
    const json_t *locks = json_object_get(report, "locks");
    const json_t *dropped = style.is_live ? NULL : json_object_get(report, "dropped");
    const size_t shown = (size_t)min_u64(json_array_size(locks), style.locks);
    const struct table_heading heading = heading_of(report, style.is_live);
    struct output output = {.stream = stream};
    const struct table table = {&output, style, heading.wait + heading.pending_wait,
                                heading.processes > 1};

    spk_table_heading(&output, &heading);
    for (size_t i = 0; i < shown; i++)
        print_lock(&table, json_array_get(locks, i), i + 1);
    spk_table_footer(&output, &(struct table_footer){
                                  .shown = shown,
                                  .rows = json_array_size(locks),
                                  .wait = heading.wait,
                                  .dropped_wait = number_in(dropped, "wait_ns"),
                                  .dropped_waits = number_in(dropped, "waits"),
                                  .dropped_stacks = number_in(dropped, "stacks"),
                                  .dropped_names = number_in(dropped, "names"),
                              });
    if (!style.is_live)
        put_remarks(&output, report);
    if (json_is_true(json_object_get(json_object_get(report, "sampled"), "missed_running")))
        spk_put(&output, RUNNERS_WERE_MISSED "\n");
    put_deadlocks(&output, report);
    (void)spk_output_flush(&output);
}
