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
                              json_pack("{so sO s[O*] so}", "wait_ns",
                                        new_number(number_in(each, "wait_ns")), "stack", stack,
                                        "holds", json_object_get(each, "holds"), "frame",
                                        new_number(first_telling_frame(lock, stack))));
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
            json_array_extend(json_object_get(group, "holds"), json_object_get(each, "holds"));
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

struct holds holds_of(const json_t *culprit, const char **call)
{
    static const char *const activities[ACTIVITIES] = {"running", "waiting_for_cpu", "asleep"};
    const json_t *parts = json_object_get(culprit, "holds");
    struct holds sum = {0};
    uint64_t most_asleep = 0;

    *call = "";
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i);

        sum.brief_wait += number_in(part, "brief_wait_ns");
        sum.long_wait += number_in(part, "long_wait_ns");
        sum.lengths += number_in(part, "long_hold_ns") / MICROSECOND *
                       (number_in(part, "long_wait_ns") / MICROSECOND);
        for (int activity = 0; activity < ACTIVITIES; activity++)
            sum.looks[activity] += (uint32_t)number_in(part, activities[activity]);
        if (number_in(part, "asleep") > most_asleep) {
            most_asleep = number_in(part, "asleep");
            *call = text_in(part, "asleep_in");
        }
    }
    return sum;
}

static char *place_name(const json_t *frame, bool has_position)
{
    char *function = *text_in(frame, "module") || *text_in(frame, "function") ? function_name(frame)
                                                                              : cleaned("?");
    char *position = has_position ? source_position(frame) : cleaned("");
    char *name = formatted("%s%s%s", function, *position ? " " : "", position);

    free(position);
    free(function);
    return name;
}

/* Which waiter is the worst may change from run to run, so it is the first of those that matter. */
static char *first_waiter(const json_t *lock, bool has_position)
{
    json_t *culprits = find_culprits(lock, ROLE_WAITER);
    const uint64_t worst = number_in(json_array_get(culprits, 0), "wait_ns");
    char *first = place_name(culprit_frame(json_array_get(culprits, 0)), has_position);

    for (size_t i = 1; number_in(json_array_get(culprits, i), "wait_ns") > worst / 10; i++) {
        char *name = place_name(culprit_frame(json_array_get(culprits, i)), has_position);
        const bool is_earlier = strcmp(name, first) < 0;

        free(is_earlier ? first : name);
        first = is_earlier ? name : first;
    }
    json_decref(culprits);
    return first;
}

char *lock_key(const json_t *lock, bool has_position)
{
    const json_t *origin = origin_if_nameless(lock);

    if (*text_in(lock, "name") || *text_in(lock, "symbol") || *text_in(lock, "module"))
        return lock_name(lock);

    char *place =
        origin ? place_name(json_array_get(origin, first_telling_frame(lock, origin)), has_position)
               : first_waiter(lock, has_position);
    char *key = formatted("lock %s %s", origin ? "from" : "in", place);
    free(place);
    return key;
}
