#include "sampled.h"

#include "names.h"
#include "profile/format/cells.h"
#include "wrappers.h"

#include <stdlib.h>

#define MOST_IDLE_STACKS 3

void print_sampling(FILE *stream, const json_t *report)
{
    const uint64_t samples = number_in(json_object_get(report, "sampled"), "samples");

    if (is_sampled(report))
        fprintf(stream, ", sampled %s time%s", spk_count_cell(samples).text, plural(samples));
}

static void print_idle_wait(FILE *stream, const json_t *wait)
{
    const json_t *stack = json_object_get(wait, "stack");
    size_t first = 0;

    while (first + 1 < json_array_size(stack) && is_lock_wrapper(json_array_get(stack, first)))
        first++;

    char *kind = cleaned(text_in(wait, "kind"));
    char *function = function_name(json_array_get(stack, first));
    char *position = source_position(json_array_get(stack, first));
    fprintf(stream, "    %6s  %-9s  %s%s%s\n", spk_time_cell(number_in(wait, "wait_ns")).text, kind,
            *function ? function : "(not seen)", *position ? "  " : "", position);
    free(position);
    free(function);
    free(kind);
}

void print_idle_waits(FILE *stream, const json_t *report)
{
    const json_t *idle = json_object_get(json_object_get(report, "sampled"), "idle");
    const size_t count = json_array_size(idle);

    if (count > 0)
        fputs("not counted, since these waits may be idle:\n", stream);
    for (size_t i = 0; i < count && i < MOST_IDLE_STACKS; i++)
        print_idle_wait(stream, json_array_get(idle, i));
    if (count > MOST_IDLE_STACKS)
        fprintf(stream, "    and %zu more; the JSON lists them all\n", count - MOST_IDLE_STACKS);
}
