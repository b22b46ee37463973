#include "lock_calls.h"

#include "../common.h"
#include "base/arithmetic.h"
#include "runtimes.h"
#include "symbols.h"

#include <inttypes.h>
#include <stdlib.h>

#define LARGEST_FUNCTION (1U << 18)
#define LARGEST_WRAPPER  4096

/* To take too many calls for lock calls is harmless: fewer frames are then dropped. */
static bool has_name_of_lock(const char *function)
{
    static const char *const words[] = {"lock", "unlock", "wrlock", "mutex",
                                        "mtx",  "Lock",   "Unlock", "Mutex"};

    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (has_word(function, words[i]))
            return true;
    return false;
}

static struct symbol symbol_in(struct target *target, uint64_t address)
{
    return find_symbol(image_at(&target->images, address), address);
}

/* The function that begins where a branch leads, through the PLT or the GOT if need be. */
static struct symbol callee_of(struct target *target, struct branch branch)
{
    unsigned char stub[JUMP_STUB_BYTES];

    if (!branch.is_through_memory && image_at(&target->images, branch.to) &&
        !*symbol_in(target, branch.to).name &&
        read_memory(&target->space, branch.to, stub, sizeof stub))
        branch = decode_jump_stub(stub, branch.to);
    if (branch.is_through_memory &&
        (!image_at(&target->images, branch.to) ||
         !read_memory(&target->space, branch.to, &branch.to, sizeof branch.to)))
        branch.to = 0;

    const struct symbol callee = symbol_in(target, branch.to);
    return callee.start == branch.to ? callee : (struct symbol){.name = ""};
}

/* A new array of addresses. Every byte is tried, as few that are no branch lead to a function. */
static json_t *find_calls(struct target *target, struct symbol function,
                          bool (*counts)(struct target *target, struct symbol callee))
{
    const size_t room = (size_t)min_u64(function.end - function.start, LARGEST_FUNCTION);
    unsigned char *code = allocate(room + LONGEST_BRANCH, 1);
    const size_t size = read_some(&target->space, function.start, code, room);
    json_t *calls = json_array();

    for (size_t at = 0; at < size; at++) {
        const uint64_t address = function.start + at;
        const struct branch branch = decode_branch(code + at, address);

        if (branch.to && counts(target, callee_of(target, branch)))
            json_array_append_new(calls, json_integer((json_int_t)address));
    }
    free(code);
    return calls;
}

static bool is_lock_function(struct target *target, struct symbol callee)
{
    (void)target;
    return has_name_of_lock(callee.name);
}

static bool is_lock_function_or_wrapper(struct target *target, struct symbol callee)
{
    if (has_name_of_lock(callee.name))
        return true;
    if (!*callee.name || callee.end - callee.start > LARGEST_WRAPPER ||
        image_at(&target->images, callee.start)->is_libc)
        return false;

    json_t *calls = find_calls(target, callee, is_lock_function);
    const bool is_wrapper = json_array_size(calls) > 0;
    json_decref(calls);
    return is_wrapper;
}

/* The last before the address, or else the first, or 0. */
static uint64_t nearest_lock_call(struct target *target, struct symbol function, uint64_t address)
{
    char key[24];

    (void)snprintf(key, sizeof key, "%" PRIx64, function.start);
    if (!json_object_get(target->lock_calls, key))
        json_object_set_new(target->lock_calls, key,
                            find_calls(target, function, is_lock_function_or_wrapper));

    const json_t *calls = json_object_get(target->lock_calls, key);
    uint64_t nearest = 0;
    for (size_t i = 0; i < json_array_size(calls); i++) {
        const uint64_t call = (uint64_t)json_integer_value(json_array_get(calls, i));
        nearest = i == 0 || call <= address ? call : nearest;
    }
    return nearest;
}

uint64_t cut_to_lock_call(struct target *target, struct trace *trace)
{
    for (size_t i = 0; i < trace->depth; i++) {
        const struct image *image = image_at(&target->images, trace->frames[i]);
        const struct symbol function = symbol_in(target, trace->frames[i]);

        if (image && (image->is_libc || *image->path == '['))
            continue;
        /* Without its bounds a function cannot be searched, and it may be the one. */
        if (!*function.name)
            return 0;

        const uint64_t call = nearest_lock_call(target, function, trace->frames[i]);
        if (call) {
            trace->depth -= i;
            memmove(trace->frames, trace->frames + i, trace->depth * sizeof *trace->frames);
            return call;
        }
    }
    return 0;
}
