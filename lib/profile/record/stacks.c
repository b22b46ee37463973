/*
 * The unwinder is the compiler's, linked statically. A program can register frames with the shared
 * one, which then takes a mutex and allocates. This copy knows only what the loader has loaded.
 */
#include "stacks.h"

#include "index.h"
#include "modules.h"
#include "profile/format/shared.h"
#include "store.h"

#include <unwind.h>

#define MOST_STACKS 16384

/* How far the call site can be from here. */
#define MOST_OWN_FRAMES 12

struct stack {
    struct entry entry;
    uint32_t record;
};

static struct index stacks;
static struct stack pool[MOST_STACKS];

struct trace {
    uintptr_t returns[MOST_FRAMES];
    uint32_t depth;
    enum taker_state taker;
    bool has_reached_call_site;
    unsigned own_frames;
};

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *argument)
{
    struct trace *trace = argument;
    int was_interrupted = 0;
    const uintptr_t address = _Unwind_GetIPInfo(frame, &was_interrupted);

    if (!trace->has_reached_call_site) {
        trace->has_reached_call_site = address == trace->returns[trace->depth - 1];
        return ++trace->own_frames < MOST_OWN_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
    }
    if (address)
        trace->returns[trace->depth++] = address + (was_interrupted != 0);
    return address && trace->depth < MOST_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void unwind(struct trace *trace)
{
    if (LOADER_IS_LOCK_FREE) /* or else the unwinder would take the loader's lock */
        (void)_Unwind_Backtrace(visit_frame, trace);
}

bool spk_stacks_start(void)
{
    struct trace first = {.depth = 1};

    unwind(&first); /* its first use goes through pthread_once() */
    return spk_index_start(&stacks, pool, sizeof *pool);
}

static uint32_t record_trace(const struct trace *trace)
{
    const uint32_t index = TAKE_RECORDS(stacks, 1);
    struct stack_record *record = &spk_recording->stacks[index];

    for (uint32_t i = 0; index && i < trace->depth; i++) {
        /* A return address may belong to the next line, or the next function. */
        const uintptr_t call = trace->returns[i] - 1;
        record->frames[i] = place_in(spk_module_note(call), call);
    }
    record->taker = trace->taker;
    PUBLISH(record->depth, trace->depth); /* pairs with the command's copy */
    return index;
}

/* Stacks are told apart by a hash of 64 bits alone. */
static uint32_t intern(const struct trace *trace)
{
    uint64_t hash = trace->taker;
    for (uint32_t i = 0; i < trace->depth; i++)
        hash = mixed(hash, trace->returns[i]);

    const struct key key = {(uintptr_t)(hash >> 32) | FIRST_OWNER, (uintptr_t)hash};
    struct stack *stack = spk_index_find(&stacks, key);
    if (!stack && (stack = spk_index_claim(&stacks, key, MOST_STACKS))) {
        stack->record = record_trace(trace);
        spk_index_publish(&stack->entry, key);
    }
    if (stack && stack->record)
        return stack->record;
    ADD(spk_recording->head.dropped_stacks, 1);
    return 0;
}

uint32_t spk_stack_capture(const void *call_site, struct taker taker)
{
    struct trace trace = {.taker = taker.state};

    if (taker.state != TAKER_UNKNOWN)
        trace.returns[trace.depth++] = (uintptr_t)taker.call_site;
    trace.returns[trace.depth++] = (uintptr_t)call_site;
    unwind(&trace);
    return intern(&trace);
}

uint32_t spk_stack_of_call(const void *call_site)
{
    return intern(&(struct trace){.returns = {(uintptr_t)call_site}, .depth = 1});
}
