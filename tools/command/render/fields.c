#include "fields.h"

#include "../common.h"
#include "profile/format/cells.h"

#include <inttypes.h>
#include <stdlib.h>

const char *text_in(const json_t *object, const char *field)
{
    const char *text = json_string_value(json_object_get(object, field));
    return text ? text : "";
}

/* jq writes large integers as reals. */
uint64_t number_in(const json_t *object, const char *field)
{
    const json_t *number = json_object_get(object, field);
    const double real = json_number_value(number);

    if (real <= 0)
        return 0;
    if (json_is_integer(number))
        return (uint64_t)json_integer_value(number);
    return real < (double)INT64_MAX ? (uint64_t)real : INT64_MAX;
}

json_t *new_text(const char *text)
{
    char *valid = NULL;
    size_t length = 0;

    if (!*text)
        return json_null();
    FILE *stream = open_text(&valid, &length);
    while (*text) {
        const char *start = text;
        if (spk_next_character(&text) == NOT_UTF8)
            fputs("\xEF\xBF\xBD", stream);
        else
            fwrite(start, 1, (size_t)(text - start), stream);
    }
    close_text(stream);

    json_t *string = json_string(valid);
    free(valid);
    return string;
}

/* A string, because many readers keep only 53 bits of a number. */
json_t *new_address(uint64_t address)
{
    return address ? json_sprintf("0x%" PRIx64, address) : json_null();
}

json_t *new_number(uint64_t number)
{
    return json_integer((json_int_t)min_u64(number, INT64_MAX));
}

struct ranked {
    uint64_t number;
    size_t position;
    json_t *object;
};

static int greatest_first(const void *first, const void *second)
{
    const struct ranked *a = first;
    const struct ranked *b = second;

    if (a->number != b->number)
        return a->number > b->number ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

void sort_by(json_t *array, const char *field)
{
    const size_t count = json_array_size(array);
    struct ranked *ranking = allocate(count, sizeof *ranking);

    for (size_t i = 0; i < count; i++) {
        json_t *object = json_incref(json_array_get(array, i));
        ranking[i] = (struct ranked){number_in(object, field), i, object};
    }
    qsort(ranking, count, sizeof *ranking, greatest_first);
    for (size_t i = 0; i < count; i++)
        json_array_set_new(array, i, ranking[i].object);
    free(ranking);
}

bool knows_holders(const json_t *report)
{
    return json_is_object(json_object_get(report, "processes"));
}

bool is_libcs(const json_t *lock)
{
    return *text_in(lock, "kind") && !starts_with(text_in(lock, "kind"), "spinpark") &&
           !json_is_true(json_object_get(lock, "replaced"));
}

uint64_t waits_of(const json_t *counts)
{
    return number_in(counts, "contended") + number_in(counts, "timeouts");
}

const json_t *uncounted_waits_of(const json_t *lock)
{
    return json_object_get(lock, "samples") ? NULL : json_object_get(lock, "in_progress");
}

/* The time of a wait, less what passed before the recording began. */
static uint64_t recorded_part_of(const json_t *wait)
{
    return number_in(wait, "wait_ns") -
           min_u64(number_in(wait, "earlier_ns"), number_in(wait, "wait_ns"));
}

uint64_t pending_wait_of(const json_t *lock)
{
    const json_t *pendings = uncounted_waits_of(lock);
    uint64_t wait = 0;

    for (size_t i = 0; i < json_array_size(pendings); i++)
        wait = time_after(wait, recorded_part_of(json_array_get(pendings, i)));
    return wait;
}

uint64_t whole_wait_of(const json_t *lock)
{
    return time_after(number_in(lock, "total_wait_ns"), pending_wait_of(lock));
}

unsigned hottest_percent_of(const json_t *lock)
{
    return share(number_in(json_object_get(lock, "hottest"), "wait_ns"), whole_wait_of(lock), 100);
}

const json_t *origin_if_nameless(const json_t *lock)
{
    const json_t *origin = json_object_get(lock, "initialised_at");
    const bool has_name = *text_in(lock, "name") || *text_in(lock, "symbol");

    return !has_name && json_array_size(origin) > 0 ? origin : NULL;
}

static void add_pendings(json_t *stacks, const json_t *pendings, enum role role)
{
    for (size_t i = 0; i < json_array_size(pendings); i++) {
        const json_t *pending = json_array_get(pendings, i);
        json_t *stack = json_object_get(
            role == ROLE_HOLDER ? json_object_get(pending, "holder") : pending, "stack");

        json_array_append_new(stacks, json_pack("{so so}", "wait_ns",
                                                new_number(number_in(pending, "wait_ns")), "stack",
                                                stack ? json_incref(stack) : json_array()));
    }
}

json_t *stacks_of(const json_t *lock, enum role role)
{
    json_t *sampled = json_object_get(lock, role == ROLE_HOLDER ? "holders" : "waiters");
    const json_t *sites = role == ROLE_WAITER ? json_object_get(lock, "sites") : NULL;
    json_t *stacks = json_array();

    if (json_is_array(sampled))
        json_array_extend(stacks, sampled);
    for (size_t i = 0; !json_is_array(sampled) && i < json_array_size(sites); i++) {
        json_t *site = json_array_get(sites, i); /* which has the fields of a frame */
        json_array_append_new(stacks, json_pack("{so s[O]}", "wait_ns",
                                                new_number(number_in(site, "total_wait_ns")),
                                                "stack", site));
    }
    if (role == ROLE_WAITER || json_is_array(sampled))
        add_pendings(stacks, uncounted_waits_of(lock), role);
    return stacks;
}

bool print_json(FILE *stream, const json_t *report)
{
    return json_dumpf(report, stream, REPORT_STYLE) == 0 && fputc('\n', stream) != EOF;
}
