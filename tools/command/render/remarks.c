#include "remarks.h"

#include "culprits.h"
#include "names.h"
#include "profile/format/advice.h"
#include "profile/format/cells.h"
#include "sampled.h"

#include <inttypes.h>
#include <stdlib.h>

#define MOST_PROGRAMS 10

/* ---- What was missed ---- */

static void put_what_is_unseen(struct output *output, const json_t *report)
{
    /* The releases that lack this field saw less. */
    const bool saw_semaphores = json_object_get(report, "deadlocks") != NULL;

    if (number_in(json_object_get(report, "processes"), "followed") == 0)
        spk_put(output, "no process could be watched.\n");
    else
        spk_put(output,
                "not seen: %sfutex locks (Go, Rust, Java), libc's own, RTLD_DEEPBIND plugins\n",
                saw_semaphores ? "" : "semaphores, ");
}

static void put_not_followed(struct output *output, const json_t *processes)
{
    const json_t *programs = json_object_get(processes, "not_followed_programs");
    const uint64_t count = number_in(processes, "not_followed");
    const size_t shown = (size_t)min_u64(json_array_size(programs), MOST_PROGRAMS);

    if (count == 0)
        return;
    spk_put(
        output,
        "could not follow %" PRIu64 " process%s (a static or set-ID program, one of another word "
        "size, one\n  started without the environment, or in a sandbox with its own network and "
        "/tmp):\n",
        count, count == 1 ? "" : "es");
    for (size_t i = 0; i < shown; i++) {
        spk_put(output, "    ");
        spk_put_text(output, text_in(json_array_get(programs, i), "program"));
        spk_put(output, " (pid %" PRIu64 ")\n", number_in(json_array_get(programs, i), "pid"));
    }
    if (count > shown)
        spk_put(output, "    and %" PRIu64 " more\n", count - shown);
}

static void put_missing_names(struct output *output, const json_t *report)
{
    const json_t *modules = json_object_get(report, "missing_modules");

    for (size_t i = 0; i < min_u64(json_array_size(modules), MOST_PROGRAMS); i++) {
        const char *path = json_string_value(json_array_get(modules, i));

        spk_put(output, "no names from ");
        spk_put_text(output, path ? path : "");
        spk_put(output, ": it was deleted or changed too soon, or cannot be read\n");
    }
    if (json_is_true(json_object_get(report, "naming_cut_short")))
        spk_put(output, "some names are missing, because reading them was interrupted\n");
}

/* ---- Advice ---- */

static void weigh_holders(struct evidence *evidence, const json_t *holders)
{
    for (size_t i = json_array_size(holders); i-- > 0;) {
        evidence->holds = holds_of(json_array_get(holders, i), &evidence->call);
        evidence->holder_wait = number_in(json_array_get(holders, i), "wait_ns");
        evidence->brief_wait += evidence->holds.brief_wait;
        evidence->long_wait += evidence->holds.long_wait;
    }
}

static void put_advice(struct output *output, const json_t *report)
{
    const json_t *lock = json_array_get(json_object_get(report, "locks"), 0);
    json_t *holders = find_culprits(lock, ROLE_HOLDER);
    const json_t *frame = culprit_frame(json_array_get(holders, 0));
    char *holder = frame ? function_name(frame) : NULL;
    struct evidence evidence = {
        .elapsed = number_in(report, "elapsed_ns"),
        .waits = waits_of(lock),
        .wait = whole_wait_of(lock),
        .typical_wait = number_in(lock, "p50_ns"),
        .count = number_in(lock, "count"),
        .hottest_percent = hottest_percent_of(lock),
        .is_rwlock = strstr(text_in(lock, "kind"), "rwlock") != NULL,
        .can_be_replaced = is_libcs(lock) && starts_with(text_in(lock, "kind"), "pthread"),
        .knows_holders = knows_holders(report),
        .holder = holder,
    };

    weigh_holders(&evidence, holders);
    spk_put_advice(output, &evidence);
    free(holder);
    json_decref(holders);
}

void put_remarks(struct output *output, const json_t *report)
{
    if (is_sampled(report)) {
        put_idle_waits(output, report);
        return;
    }
    if (knows_holders(report))
        put_what_is_unseen(output, report);
    put_not_followed(output, json_object_get(report, "processes"));
    put_missing_names(output, report);
    if (json_array_size(json_object_get(report, "deadlocks")) == 0)
        put_advice(output, report);
}

/* ---- Deadlocks ---- */

static void put_wait_of(struct output *output, const json_t *lock, const json_t *pending)
{
    const json_t *stack = json_object_get(pending, "stack");
    const json_t *holder = json_object_get(pending, "holder");
    char *name = lock_name(lock);
    char *function = function_name(json_array_get(stack, first_telling_frame(lock, stack)));

    spk_put(output, "  thread %" PRIu64 " waits in ", number_in(pending, "thread"));
    spk_put_text(output, function);
    spk_put(output, " for ");
    spk_put_text(output, name);
    spk_put(output, ", which thread %" PRIu64 " holds", number_in(holder, "thread"));
    if (number_in(holder, "joins"))
        spk_put(output, " while it joins thread %" PRIu64, number_in(holder, "joins"));
    spk_put(output, "\n");
    free(function);
    free(name);
}

static void put_member(struct output *output, const json_t *locks, const json_t *thread)
{
    for (size_t i = 0; i < json_array_size(locks); i++) {
        const json_t *pendings = json_object_get(json_array_get(locks, i), "in_progress");

        for (size_t j = 0; j < json_array_size(pendings); j++)
            if (json_equal(json_object_get(json_array_get(pendings, j), "thread"), thread))
                put_wait_of(output, json_array_get(locks, i), json_array_get(pendings, j));
    }
}

void put_deadlocks(struct output *output, const json_t *report)
{
    const json_t *cycles = json_object_get(report, "deadlocks");

    for (size_t i = 0; i < min_u64(json_array_size(cycles), MOST_PROGRAMS); i++) {
        const json_t *cycle = json_array_get(cycles, i);

        spk_put(output, "deadlock:\n");
        for (size_t j = 0; j < min_u64(json_array_size(cycle), WAIT_RECORDS); j++)
            put_member(output, json_object_get(report, "locks"), json_array_get(cycle, j));
    }
}
