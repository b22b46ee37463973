#include "remarks.h"

#include "culprits.h"
#include "names.h"
#include "profile/format/cells.h"
#include "sampled.h"

#include <inttypes.h>
#include <stdlib.h>

#define MOST_PROGRAMS 10

static void print_what_was_watched(FILE *stream, const json_t *processes)
{
    const uint64_t followed = number_in(processes, "followed");

    if (followed == 0) {
        fputs("no process could be watched.\n", stream);
        return;
    }
    fprintf(
        stream,
        "watched the pthread mutexes, reader-writer locks and spinlocks, and spinpark's locks,\n"
        "  of %" PRIu64 " process%s. Not seen are locks that a program builds from atomics or\n"
        "  futexes (as Go and Rust do), libc's own (malloc, stdio), C11's mtx_t, semaphores,\n"
        "  waits for a condition, and waits that had not ended.\n",
        followed, followed == 1 ? "" : "es");
}

static void print_not_followed(FILE *stream, const json_t *processes)
{
    const json_t *programs = json_object_get(processes, "not_followed_programs");
    const uint64_t count = number_in(processes, "not_followed");
    const size_t shown = (size_t)min_u64(json_array_size(programs), MOST_PROGRAMS);

    if (count == 0)
        return;
    fprintf(stream,
            "could not follow %" PRIu64 " process%s (a static or set-ID program, one of another "
            "word size,\n  or one started without the environment):\n",
            count, count == 1 ? "" : "es");
    for (size_t i = 0; i < shown; i++) {
        const json_t *each = json_array_get(programs, i);
        char *program = cleaned(text_in(each, "program"));

        fprintf(stream, "    %s (pid %" PRIu64 ")\n", program, number_in(each, "pid"));
        free(program);
    }
    if (count > shown)
        fprintf(stream, "    and %" PRIu64 " more\n", count - shown);
}

static void print_losses(FILE *stream, const json_t *dropped)
{
    const uint64_t waits = number_in(dropped, "waits");
    const uint64_t stacks = number_in(dropped, "stacks");
    const uint64_t names = number_in(dropped, "names");

    if (waits || stacks || names)
        fprintf(stream, "out of room: %s waits, %s stacks and %s names dropped\n",
                spk_count_cell(waits).text, spk_count_cell(stacks).text,
                spk_count_cell(names).text);
}

/* NULL if the lock's waits are too few to judge, or under 1% of the run. */
static const char *cure_for(const json_t *lock, uint64_t elapsed)
{
    const uint64_t total = number_in(lock, "total_wait_ns");
    const uint64_t waits = waits_of(lock);
    const uint64_t typical = number_in(lock, "p50_ns");

    if (waits == 0 || total < elapsed / 100 || (waits < 10 && total < 100 * MILLISECOND))
        return NULL;
    if (typical > 400 * MICROSECOND)
        return "The waits are long. Move sleeps, I/O and long work out from under the lock.";
    if (total / waits / 10 > max_u64(typical, MICROSECOND))
        return "A few waits are long: it sometimes holds on, or there are more threads than CPUs.";
    return "The waits are short and many. Take the lock less often there, or split it.";
}

static void print_advice(FILE *stream, const json_t *report)
{
    const json_t *lock = json_array_get(json_object_get(report, "locks"), 0);
    const char *cure = cure_for(lock, number_in(report, "elapsed_ns"));

    if (!cure)
        return;
    if (!knows_holders(report)) {
        fputs("advice: this report has only the waiters. `spinpark record` finds the holders.\n",
              stream);
        return;
    }

    json_t *holders = find_culprits(lock, ROLE_HOLDER);
    const json_t *worst = json_array_get(holders, 0);
    const json_t *frame =
        json_array_get(json_object_get(worst, "stack"), (size_t)number_in(worst, "frame"));
    char *function = function_name(frame);

    if (frame)
        fprintf(stream, "advice: %s holds lock 1 during %u%% of the waiting for it.\n  %s\n",
                function, share(number_in(worst, "wait_ns"), number_in(lock, "total_wait_ns"), 100),
                cure);
    else
        fputs("advice: lock 1's holder was not seen. It may be in another process.\n", stream);
    free(function);
    json_decref(holders);
}

void print_remarks(FILE *stream, const json_t *report)
{
    const json_t *processes = json_object_get(report, "processes");

    if (is_sampled(report)) {
        print_idle_waits(stream, report);
        print_losses(stream, json_object_get(report, "dropped"));
        return;
    }
    if (knows_holders(report) && json_array_size(json_object_get(report, "locks")) == 0)
        print_what_was_watched(stream, processes);
    print_not_followed(stream, processes);
    print_losses(stream, json_object_get(report, "dropped"));
    print_advice(stream, report);
}
