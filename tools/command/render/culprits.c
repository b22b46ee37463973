#include "culprits.h"

#include "../common.h"
#include "names.h"
#include "wrappers.h"

#include <stdlib.h>

size_t first_telling_frame(const json_t *stack)
{
    size_t first = 0;

    while (first + 1 < json_array_size(stack) && is_lock_wrapper(json_array_get(stack, first)))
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
        json_array_append_new(
            culprits, json_pack("{so sO so}", "wait_ns", new_number(number_in(each, "wait_ns")),
                                "stack", stack, "frame", new_number(first_telling_frame(stack))));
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

/* The frame at which all the stacks start, if there are several and each goes on from there. */
static const json_t *common_frame(const json_t *culprits)
{
    const json_t *common = NULL;
    size_t count = 0;

    for (size_t i = 0; i < json_array_size(culprits); i++) {
        const json_t *culprit = json_array_get(culprits, i);
        const json_t *frame = frame_of(culprit, 0);

        if (!frame)
            continue; /* a holder that was not seen */
        if (!frame_of(culprit, 1) || (common && !json_equal(common, frame)))
            return NULL;
        common = frame;
        count++;
    }
    return count > 1 ? common : NULL;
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
 * Whatever its name, a frame that all the stacks share tells no caller from another. But a function
 * that both takes the lock and releases it is where the lock is held, whoever calls it.
 */
static void skip_common_frames(json_t *culprits, const json_t *other_role)
{
    for (const json_t *frame; (frame = common_frame(culprits)) && !starts_any(other_role, frame);) {
        for (size_t i = 0; i < json_array_size(culprits); i++) {
            json_t *culprit = json_array_get(culprits, i);
            json_object_set_new(culprit, "frame", new_number(number_in(culprit, "frame") + 1));
        }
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

    skip_common_frames(stacks, other_role);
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
