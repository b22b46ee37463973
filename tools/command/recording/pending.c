#include "pending.h"

#include "../outside/calls.h"
#include "../render/fields.h"
#include "looks.h"

#include <stdlib.h>

#define NO_WAIT WAIT_RECORDS

json_t *new_call_name(int64_t number)
{
    char *name = number == UNKNOWN_CALL ? NULL : call_name(number);
    json_t *text = new_text(name ? name : "");

    free(name);
    return text;
}

/* The wait that this thread had already begun when the lock's holder was seen. */
static size_t wait_of(const struct recording *recording, const struct sighting *sighting,
                      uint32_t thread)
{
    for (size_t i = 0; sighting->holder && thread && i < WAIT_RECORDS; i++) {
        const struct wait_record *wait = &recording->waits[i];
        if (wait->lock && wait->thread == thread && wait->began < sighting->seen_at)
            return i;
    }
    return NO_WAIT;
}

/* The holder's own, or else that of a thread that it joins. */
static size_t wait_ahead(const struct recording *recording, const struct sighting *sighting)
{
    const size_t own = wait_of(recording, sighting, sighting->holder);
    return own != NO_WAIT ? own : wait_of(recording, sighting, sighting->holder_joins);
}

static json_t *name_wait(struct namer *namer, const struct recording *recording,
                         const struct wait_record *wait)
{
    struct stack_record stack = {.depth = wait->depth};

    memcpy(stack.frames, wait->frames, sizeof wait->frames);
    return name_stack(namer, recording, &stack);
}

static json_t *new_holder(struct namer *namer, const struct recording *recording,
                          const struct sighting *sighting)
{
    static const char *const states[] = {"running", "waiting for a CPU", "asleep", "exited"};
    const size_t wait = wait_of(recording, sighting, sighting->holder);

    if (!sighting->holder)
        return json_null();

    json_t *holder = json_pack(
        "{so ss so so}", "thread", new_number(sighting->holder), "state",
        states[sighting->holder_activity], "asleep_in",
        new_call_name(sighting->holder_activity == ASLEEP ? sighting->holder_call : UNKNOWN_CALL),
        "stack",
        wait == NO_WAIT ? name_stack(namer, recording, &recording->stacks[sighting->holder_stack])
                        : name_wait(namer, recording, &recording->waits[wait]));
    if (wait_ahead(recording, sighting) != wait)
        json_object_set_new(holder, "joins", new_number(sighting->holder_joins));
    return holder;
}

json_t *new_pendings(struct namer *namer, const struct recording *recording, const struct row *row)
{
    json_t *list = json_array();

    for (size_t i = 0; i < row->pending_count; i++) {
        const struct pending *pending = &row->pendings[i];

        json_array_append_new(list,
                              json_pack("{so so so so so}", "wait_ns", new_number(pending->length),
                                        "pid", new_number(pending->wait->process), "thread",
                                        new_number(pending->wait->thread), "stack",
                                        name_wait(namer, recording, pending->wait), "holder",
                                        new_holder(namer, recording, pending->sighting)));
        if (pending->wait->began < recording->head.stretch_began)
            json_object_set_new(json_array_get(list, i), "earlier_ns",
                                new_number(recording->head.stretch_began - pending->wait->began));
    }
    return list;
}

/* A thread that has waited ever since it was seen to hold a lock has not released that. */
json_t *new_deadlocks(const struct recording *recording)
{
    size_t next[WAIT_RECORDS];
    size_t reached_from[WAIT_RECORDS];
    json_t *cycles = json_array();

    for (size_t i = 0; i < WAIT_RECORDS; i++) {
        const bool is_for_ever = recording->waits[i].lock && !recording->waits[i].has_deadline;
        next[i] = is_for_ever ? wait_ahead(recording, &recording->sightings[i]) : NO_WAIT;
        reached_from[i] = NO_WAIT;
    }
    for (size_t first = 0; first < WAIT_RECORDS; first++) {
        size_t at = first;

        for (; at != NO_WAIT && reached_from[at] == NO_WAIT; at = next[at])
            reached_from[at] = first;
        if (at == NO_WAIT || reached_from[at] != first)
            continue;

        json_t *cycle = json_array();
        for (size_t member = at; json_array_size(cycle) == 0 || member != at; member = next[member])
            json_array_append_new(cycle, new_number(recording->waits[member].thread));
        json_array_append_new(cycles, cycle);
    }
    return cycles;
}
