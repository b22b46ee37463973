/*
 * Waits are counted by call site. So a waiter's stack gets a share of its call site's count, in
 * proportion to its time. A holder's gets such a share of the whole lock's count.
 */
#include "contentions.h"

#include "../common.h"

#include <stdlib.h>

static char *key_of(const json_t *place)
{
    return formatted("%s\n%s", text_in(place, "module"), text_in(place, "offset"));
}

static char *site_of(const json_t *each)
{
    return key_of(json_array_get(json_object_get(each, "stack"), 0));
}

/* Frees the key. */
static void add_to(json_t *sums, char *key, uint64_t amount)
{
    json_object_set_new(sums, key, new_number(number_in(sums, key) + amount));
    free(key);
}

static double *weigh(const json_t *lock, const json_t *stacks, enum role role)
{
    const json_t *sites = role == ROLE_WAITER ? json_object_get(lock, "sites") : NULL;
    double *weights = allocate(json_array_size(stacks), sizeof *weights);
    json_t *waits_by_site = json_object();
    json_t *time_by_site = json_object();

    for (size_t i = 0; i < json_array_size(sites); i++)
        add_to(waits_by_site, key_of(json_array_get(sites, i)), waits_of(json_array_get(sites, i)));
    for (size_t i = 0; i < json_array_size(stacks); i++)
        add_to(time_by_site, site_of(json_array_get(stacks, i)),
               number_in(json_array_get(stacks, i), "wait_ns"));
    for (size_t i = 0; i < json_array_size(stacks); i++) {
        char *site = site_of(json_array_get(stacks, i));
        const bool is_counted = json_object_get(waits_by_site, site) != NULL;
        const uint64_t waits = is_counted ? number_in(waits_by_site, site) : waits_of(lock);
        const uint64_t time =
            is_counted ? number_in(time_by_site, site) : number_in(lock, "total_wait_ns");

        weights[i] = (double)number_in(json_array_get(stacks, i), "wait_ns") * (double)waits /
                     (double)max_u64(time, 1);
        free(site);
    }
    json_decref(time_by_site);
    json_decref(waits_by_site);
    return weights;
}

uint64_t *estimate_contentions(const json_t *lock, const json_t *stacks, enum role role)
{
    const size_t count = json_array_size(stacks);
    const double waits = (double)min_u64(waits_of(lock), INT64_MAX);
    uint64_t *contentions = allocate(count, sizeof *contentions);
    double *weights = weigh(lock, stacks, role);
    double total = 0;
    double so_far = 0;
    uint64_t given = 0;

    for (size_t i = 0; i < count; i++)
        total += weights[i];
    for (size_t i = 0; i < count; i++) {
        so_far += weights[i];
        contentions[i] = (uint64_t)(total > 0 ? waits * (so_far / total) : waits) - given;
        given += contentions[i];
    }
    free(weights);
    return contentions;
}
