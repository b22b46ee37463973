#include "culprits.h"

#include "../common.h"
#include "names.h"
#include "wrappers.h"

#include <stdlib.h>

/* The most frames that are skipped only because all stacks share them. */
#define MOST_SHARED_FRAMES 2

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

/* The frame that all stacks have at this distance, or NULL. Holders that were not seen have none.
 */
static const json_t *shared_frame(const json_t *culprits, size_t further_out)
{
    const json_t *shared = NULL;

    for (size_t i = 0; i < json_array_size(culprits); i++) {
        const json_t *frame = frame_of(json_array_get(culprits, i), further_out);

        if (frame && shared && !json_equal(shared, frame))
            return NULL;
        shared = frame ? frame : shared;
    }
    return shared;
}

static bool all_go_on(const json_t *culprits, size_t further_out)
{
    for (size_t i = 0; i < json_array_size(culprits); i++)
        if (frame_of(json_array_get(culprits, i), 0) &&
            !frame_of(json_array_get(culprits, i), further_out))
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

/*
 * A frame that all stacks share tells no caller from another, and so is taken for a wrapper. But a
 * function that both waits and releases is none, and nor is any of a lock that was seen to have
 * none.
 */
static void skip_shared_frames(json_t *culprits, const json_t *other_role, bool has_no_wrapper)
{
    size_t shared = 0;

    for (const json_t *frame; (frame = shared_frame(culprits, shared));)
        if (++shared > MOST_SHARED_FRAMES || !all_go_on(culprits, shared) ||
            starts_any(other_role, frame) || (has_no_wrapper && *text_in(frame, "function")))
            return;
    for (size_t i = 0; i < json_array_size(culprits); i++) {
        json_t *culprit = json_array_get(culprits, i);
        json_object_set_new(culprit, "frame", new_number(number_in(culprit, "frame") + shared));
    }
}

static char *key_of(const json_t *frame)
{
    char *function = function_name(frame);
    char *position = source_position(frame);
    char *key = formatted("%s\n%s", function, position);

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

    skip_shared_frames(stacks, other_role,
                       is_libcs(lock) && json_array_size(json_object_get(lock, "wrappers")) == 0);
    for (size_t i = 0; i < json_array_size(stacks); i++) {
        json_t *each = json_array_get(stacks, i);
        char *key = key_of(frame_of(each, 0));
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
