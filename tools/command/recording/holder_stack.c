#include "holder_stack.h"

#include "../common.h"
#include "../outside/attach.h"
#include "../outside/capture.h"
#include "../outside/tasks.h"
#include "profile/format/cells.h"
#include "profile/format/shared.h"

#include <stdlib.h>

static uint32_t record_module(struct recording *recording, const struct image *image)
{
    const uint64_t fingerprint = fingerprint_of(image->header);

    for (uint32_t i = 1; i < MODULE_RECORDS && i <= LOAD(recording->head.modules); i++)
        if (OBSERVE(recording->modules[i].fingerprint) == fingerprint)
            return i;

    const uint32_t index = take_record(&recording->head.modules, MODULE_RECORDS);
    struct module_record *record = &recording->modules[index];
    (void)snprintf(record->path, sizeof record->path, "%s", image->path);
    record->process = (uint32_t)image->space->task;
    record->start = image->start;
    PUBLISH(record->fingerprint, fingerprint); /* pairs with the search above */
    return index;
}

/* It begins with the program's own call, as a stack taken at a release does. */
static uint32_t record_trace(struct recording *recording, const struct target *target,
                             const struct trace *trace)
{
    struct stack_record stack = {0};

    for (size_t i = 0; i < trace->depth && stack.depth < MOST_FRAMES; i++) {
        const struct image *image = image_at(&target->images, trace->frames[i]);

        if (!image)
            break;
        if (stack.depth > 0 ||
            !(image->is_libc || strncmp(spk_base_name(image->path), "libspinpark", 11) == 0))
            stack.frames[stack.depth++] =
                place_of(record_module(recording, image), trace->frames[i] - image->bias);
    }

    const uint32_t index = stack.depth ? take_record(&recording->head.stacks, STACK_RECORDS) : 0;
    recording->stacks[index] = stack;
    return index;
}

uint32_t record_stack_of_sleeper(struct recording *recording, pid_t thread)
{
    struct capture *capture = allocate(1, sizeof *capture);
    struct target target = {0};
    struct system_call call;
    struct trace trace;
    uint32_t stack = 0;

    if (read_task_call(thread, &call) && call.number != CALL_RUNNING &&
        open_space(&target.space, thread)) {
        prepare_target(&target);
        if (capture_sleeper(capture, &target.space, thread, &call)) {
            unwind(&target, capture, &trace);
            stack = record_trace(recording, &target, &trace);
        }
        close_target(&target);
    }
    free(capture);
    return stack;
}
