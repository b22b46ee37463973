#include "culprits.h"

#include "../common.h"
#include "names.h"
#include "sampled.h"
#include "wrappers.h"

#include <stdlib.h>

static bool is_wrapper_of(const json_t *lock, const json_t *frame)
{
    const json_t *wrappers = json_object_get(lock, "wrappers");

    for (size_t i = 0; i < json_array_size(wrappers); i++)
        if (json_equal(json_array_get(wrappers, i), json_object_get(frame, "function")))
            return true;
    return is_lock_wrapper(frame);
}

size_t first_telling_frame(const json_t *lock, const json_t *stack)
{
    size_t first = 0;

    while (first + 1 < json_array_size(stack) && is_wrapper_of(lock, json_array_get(stack, first)))
        first++;
    return first;
}

/* One culprit for each stack, heaviest first. */
static json_t *list_stacks(const json_t *lock, enum role role)
{
    json_t *stacks = stacks_of(lock, role);
    json_t *culprits = json_array();

    for (size_t i = 0; i < json_array_size(stacks); i++) {
        const json_t *each = json_array_get(stacks, i);
        json_t *stack = json_object_get(each, "stack");
        json_array_append_new(culprits,
                              json_pack("{so sO so}", "wait_ns",
                                        new_number(number_in(each, "wait_ns")), "stack", stack,
                                        "frame", new_number(first_telling_frame(lock, stack))));
    }
    json_decref(stacks);
    sort_by(culprits, "wait_ns");
    return culprits;
}

static const json_t *frame_of(const json_t *culprit, size_t further_out)
{
    return json_array_get(json_object_get(culprit, "stack"),
                          (size_t)number_in(culprit, "frame") + further_out);
}

const json_t *culprit_frame(const json_t *culprit)
{
    return frame_of(culprit, 0);
}

static bool is_same_function(const json_t *a, const json_t *b)
{
    return *text_in(a, "function") ? strcmp(text_in(a, "function"), text_in(b, "function")) == 0
                                   : json_equal(a, b);
}

/* The function that all stacks have at this distance, or NULL. Unseen holders do not count. */
static const json_t *shared_frame(const json_t *culprits, size_t further_out)
{
    const json_t *shared = NULL;

    for (size_t i = 0; i < json_array_size(culprits); i++) {
        const json_t *frame = frame_of(json_array_get(culprits, i), further_out);

        if (frame && shared && !is_same_function(shared, frame))
            return NULL;
        shared = frame ? frame : shared;
    }
    return shared;
}

static bool all_have_callers(const json_t *culprits)
{
    for (size_t i = 0; i < json_array_size(culprits); i++)
        if (frame_of(json_array_get(culprits, i), 0) && !frame_of(json_array_get(culprits, i), 1))
            return false;
    return true;
}

static bool starts_any(const json_t *culprits, const json_t *frame)
{
    const char *function = text_in(frame, "function");

    for (size_t i = 0; *function && i < json_array_size(culprits); i++)
        if (strcmp(text_in(frame_of(json_array_get(culprits, i), 0), "function"), function) == 0)
            return true;
    return false;
}

/* Whether no wrapper of the program's own has been skipped yet. */
static bool starts_at_lock_call(const json_t *culprit)
{
    const size_t first = (size_t)number_in(culprit, "frame");
    return first == 0 ||
           is_library_frame(json_array_get(json_object_get(culprit, "stack"), first - 1));
}

/*
 * A frame that all stacks share tells no caller from another, and so is taken for a wrapper if it
 * has nothing else to be known by. A function that both waits and releases is none.
 */
static void skip_shared_frame(json_t *culprits, const json_t *other_role, bool knows_wrappers)
{
    const json_t *frame = shared_frame(culprits, 0);

    if (!frame || !all_have_callers(culprits) || shared_frame(culprits, 1) ||
        !starts_at_lock_call(json_array_get(culprits, 0)) || starts_any(other_role, frame) ||
        (knows_wrappers && *text_in(frame, "function")))
        return;
    for (size_t i = 0; i < json_array_size(culprits); i++) {
        json_t *culprit = json_array_get(culprits, i);
        json_object_set_new(culprit, "frame", new_number(number_in(culprit, "frame") + 1));
    }
}

static char *key_of(const json_t *frame, bool by_line)
{
    char *function = function_name(frame);
    char *position = source_position(frame);
    char *key = formatted("%s\n%s", function, by_line ? position : "");

    free(function);
    free(position);
    return key;
}

json_t *find_culprits(const json_t *lock, enum role role)
{
    json_t *stacks = list_stacks(lock, role);
    json_t *other_role = list_stacks(lock, role == ROLE_HOLDER ? ROLE_WAITER : ROLE_HOLDER);
    json_t *by_frame = json_object();
    json_t *culprits = json_array();

    skip_shared_frame(stacks, other_role, is_libcs(lock));
    for (size_t i = 0; i < json_array_size(stacks); i++) {
        json_t *each = json_array_get(stacks, i);
        /* Sampling finds a holder at any line of its hold. */
        char *key = key_of(frame_of(each, 0), role == ROLE_WAITER || !is_sampled(lock));
        json_t *group = json_object_get(by_frame, key);

        if (group) {
            json_object_set_new(
                group, "wait_ns",
                new_number(number_in(group, "wait_ns") + number_in(each, "wait_ns")));
        } else {
            json_object_set(by_frame, key, each);
            json_array_append(culprits, each);
        }
        free(key);
    }
    json_decref(by_frame);
    json_decref(other_role);
    json_decref(stacks);
    sort_by(culprits, "wait_ns");
    return culprits;
}
