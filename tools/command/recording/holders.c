#include "holders.h"

#include "../render/fields.h"
#include "../render/wrappers.h"

/* A tail call further out than this is no part of the release. */
#define CALLS_OF_RELEASE 3

static const json_t *outermost(const struct named_call *call)
{
    return json_array_get(call->frames, json_array_size(call->frames) - 1);
}

/* Whether `outer` called something else than the function that made the call `inner`. */
static bool skips_a_function(const struct named_call *outer, const struct named_call *inner)
{
    return outer->callee && inner->caller && strcmp(outer->callee, inner->caller) != 0 &&
           module_at(outer->place) == module_at(inner->place);
}

/* The program's own code may have been inlined into the library's, as into a std::function. */
static bool is_all_library(const struct named_call *call)
{
    for (size_t i = 0; i < json_array_size(call->frames); i++)
        if (!is_library_frame(json_array_get(call->frames, i)))
            return false;
    return true;
}

static bool is_in_wrapper(const struct named_call *call)
{
    return is_library_frame(outermost(call)) ? is_all_library(call)
                                             : is_lock_wrapper(outermost(call));
}

/* Whether the function that took the lock ended with a jump to the unlock. */
static bool taker_jumped(const struct named_call *taking, const struct named_call *release)
{
    if (release->callee)
        return taking->caller && strcmp(release->callee, taking->caller) == 0;
    return !is_in_wrapper(taking) && !is_in_wrapper(release);
}

static bool has_function(const json_t *frames, const json_t *frame)
{
    for (size_t i = 0; i < json_array_size(frames); i++)
        if (strcmp(text_in(json_array_get(frames, i), "function"), text_in(frame, "function")) == 0)
            return true;
    return false;
}

/* Of the first `count` frames, those inside the first function that the other side has too. */
static void note_wrappers(json_t *wrappers, const json_t *frames, size_t count, const json_t *other)
{
    for (size_t i = 0; i < count && !has_function(other, json_array_get(frames, i)); i++)
        json_object_set_new(wrappers, text_in(json_array_get(frames, i), "function"), json_true());
}

/* Whether the first frame's own function is known to have taken the lock and called the unlock. */
static bool is_self_contained(const struct named_call *taking, const struct named_call *release)
{
    return taking && *text_in(outermost(taking), "function") &&
           has_function(release->frames, outermost(taking));
}

/* A taker that has left was most likely a wrapper, called by the function that now releases. */
static bool cannot_have_called(const struct namer *namer, const struct named_call *release,
                               const struct named_call *taking)
{
    return release->callee && release->caller && taking->caller &&
           !may_call(namer, release, taking->caller);
}

/* Unless it was compiled to a jump, spinpark's unlock is on the stack too. */
static uint32_t count_own_frames(struct namer *namer, const struct recording *recording,
                                 const struct stack_record *stack)
{
    uint32_t count = 0;

    while (count + 1 < stack->depth &&
           is_all_library(call_at(namer, recording, stack->frames[count])))
        count++;
    return count;
}

json_t *name_holder(struct namer *namer, const struct recording *recording,
                    const struct stack_record *stack, json_t *wrappers)
{
    const bool has_taker = stack->taker != TAKER_UNKNOWN;
    const uint32_t first = has_taker ? 1 : count_own_frames(namer, recording, stack);
    json_t *frames = json_array();

    if (stack->depth == 0)
        return frames;

    const struct named_call *taking =
        has_taker ? call_at(namer, recording, stack->frames[0]) : NULL;
    const struct named_call *release = call_at(namer, recording, stack->frames[first]);
    const bool has_left = stack->taker == TAKER_HAS_LEFT;
    const bool has_jumped = taking && has_left && taker_jumped(taking, release);

    if (has_jumped)
        json_array_extend(frames, taking->frames);
    else if (release->callee && (!taking || (has_left && !is_self_contained(taking, release))) &&
             !is_lock_wrapper(release->callee_frame))
        json_array_append(frames, release->callee_frame);

    const size_t releasing = json_array_size(frames) ? 0 : json_array_size(release->frames);
    json_array_extend(frames, release->frames);
    for (uint32_t i = first + 1; i < stack->depth; i++) {
        const struct named_call *call = call_at(namer, recording, stack->frames[i]);

        if (i - first < CALLS_OF_RELEASE &&
            skips_a_function(call, call_at(namer, recording, stack->frames[i - 1])))
            json_array_append(frames, call->callee_frame);
        json_array_extend(frames, call->frames);
    }

    if (taking && *text_in(outermost(taking), "function") &&
        *text_in(outermost(release), "function")) {
        note_wrappers(wrappers, taking->frames, json_array_size(taking->frames), frames);
        if (!has_left || cannot_have_called(namer, release, taking))
            note_wrappers(wrappers, frames, releasing, taking->frames);
    }
    return frames;
}
