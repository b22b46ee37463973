#include "sampled.h"

#include "names.h"
#include "profile/format/cells.h"
#include "wrappers.h"

#include <stdlib.h>

#define MOST_IDLE_STACKS 3

static void put_idle_wait(struct output *output, const json_t *wait)
{
    const json_t *stack = json_object_get(wait, "stack");
    size_t first = 0;

    while (first + 1 < json_array_size(stack) && is_lock_wrapper(json_array_get(stack, first)))
        first++;

    char *kind = cleaned(text_in(wait, "kind"));
    char *function = function_name(json_array_get(stack, first));
    char *position = source_position(json_array_get(stack, first));
    spk_put(output, "    %6s  %-9.64s  ", spk_time_cell(number_in(wait, "wait_ns")).text, kind);
    spk_put_text(output, *function ? function : "(not seen)");
    spk_put(output, "%s", *position ? "  " : "");
    spk_put_text(output, position);
    spk_put(output, "\n");
    free(position);
    free(function);
    free(kind);
}

void put_idle_waits(struct output *output, const json_t *report)
{
    const json_t *idle = json_object_get(json_object_get(report, "sampled"), "idle");
    const size_t count = json_array_size(idle);

    if (count > 0)
        spk_put(output, "not counted, since these waits may be idle:\n");
    for (size_t i = 0; i < count && i < MOST_IDLE_STACKS; i++)
        put_idle_wait(output, json_array_get(idle, i));
    if (count > MOST_IDLE_STACKS)
        spk_put(output, "    and %zu more; the JSON lists them all\n", count - MOST_IDLE_STACKS);
}
