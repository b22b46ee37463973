#include "tally.h"

#include "../common.h"
#include "naming.h"
#include "runtimes.h"

#include <search.h>
#include <stdlib.h>

/* Of locks and stacks together, so that a recording can go on for ever. */
#define MOST_ENTRIES 20000

/* ---- Locks ---- */

static int by_identity(const void *first, const void *second)
{
    const struct wait_tally *a = first;
    const struct wait_tally *b = second;

    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->name, b->name);
}

struct wait_tally *tally_of_wait(struct tally *tally, struct target *target,
                                 const struct thread_wait *wait, const struct trace *trace)
{
    const bool is_pythons = !is_lock(wait->kind) && is_within_python_lock(target, trace);
    struct wait_tally key = {.name = wait->name ? wait->name : "",
                             .kind = wait->kind,
                             .is_idle = !is_lock(wait->kind) && !is_pythons,
                             .is_spinparks = wait->sign_address != 0};

    key.address = key.is_idle ? 0 : wait->address;
    struct wait_tally *const *known = tfind(&key, &tally->tree, by_identity);
    if (known)
        return *known;
    if (tally->entries >= MOST_ENTRIES)
        return NULL;

    struct wait_tally *fresh = allocate(1, sizeof *fresh);
    *fresh = key;
    fresh->place = name_object(target, key.address);
    if (!tsearch(fresh, &tally->tree, by_identity))
        fail("out of memory");
    APPEND(tally->all, tally->count, fresh);
    tally->entries++;
    return fresh;
}

/* ---- Stacks ---- */

static int by_key(const void *first, const void *second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

struct trace without_libc(const struct target *target, const struct trace *trace)
{
    struct trace own = {.depth = 0};

    for (size_t i = 0; i < trace->depth; i++) {
        const struct image *image = image_at(&target->images, trace->frames[i]);
        if (own.depth > 0 || !image || !(image->is_libc || *image->path == '['))
            own.frames[own.depth++] = trace->frames[i];
    }
    return own.depth ? own : *trace;
}

static struct stack_tally *find_stack(const struct stack_tallies *stacks, const struct trace *trace)
{
    char *key = key_of_trace(0, trace);
    struct stack_tally *const *known = tfind(&key, &stacks->tree, by_key);

    free(key);
    return known ? *known : NULL;
}

struct stack_tally *tally_of_stack(struct tally *tally, const struct target *target,
                                   struct stack_tallies *stacks, const struct trace *trace)
{
    struct trace own = trace ? without_libc(target, trace) : (struct trace){.depth = 0};
    struct stack_tally *stack = find_stack(stacks, &own);

    if (!stack && own.depth && tally->entries >= MOST_ENTRIES) {
        tally->dropped_stacks++;
        own.depth = 0;
        stack = find_stack(stacks, &own);
    }
    if (stack)
        return stack;

    stack = allocate(1, sizeof *stack + own.depth * sizeof *own.frames);
    stack->key = key_of_trace(0, &own);
    stack->depth = own.depth;
    memcpy(stack->frames, own.frames, own.depth * sizeof *own.frames);
    if (!tsearch(stack, &stacks->tree, by_key))
        fail("out of memory");
    APPEND(stacks->all, stacks->count, stack);
    tally->entries++;
    return stack;
}

/* ---- Clearing ---- */

static void free_stack(void *stack)
{
    free(((struct stack_tally *)stack)->key);
    free(stack);
}

static void free_wait(void *entry)
{
    struct wait_tally *wait = entry;

    for (int role = 0; role < ROLES; role++) {
        tdestroy(wait->stacks[role].tree, free_stack);
        free(wait->stacks[role].all);
    }
    json_decref(wait->place);
    free(wait->whole_holder);
    free(wait);
}

void clear_tally(struct tally *tally)
{
    tdestroy(tally->tree, free_wait);
    free(tally->all);
    *tally = (struct tally){0};
}
