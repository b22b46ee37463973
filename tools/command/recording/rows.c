#include "rows.h"

#include "../common.h"

#include <stdlib.h>

static int order(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* Each process has its own records of stacks, but their frames compare equal. */
static uint64_t hash_of_stack(const struct stack_record *stack)
{
    uint64_t hash = stack->taker;

    for (uint32_t i = 0; i < stack->depth; i++)
        hash = mixed(hash, stack->frames[i]);
    return hash;
}

/* ---- Locks ---- */

/* A variable is one lock in all processes, and so is a heap lock that forks have inherited. */
static uint64_t identity_of(const struct recording *recording, uint32_t index)
{
    const struct lock_record *lock = &recording->locks[index];
    const uint64_t origin = hash_of_stack(&recording->stacks[lock->origin]);
    uint64_t hash = mixed(mixed(1, lock->state), lock->kind);

    if (lock->state != LOCK_LIVE && lock->name[0]) {
        for (const char *at = lock->name; *at; at++)
            hash = mixed(hash, (unsigned char)*at);
        return hash;
    }
    if (lock->place)
        return mixed(hash, lock->place);
    if (lock->state == LOCK_LIVE)
        return mixed(mixed(mixed(hash, lock->address), lock->program), origin);
    return mixed(hash, origin ? origin : index);
}

static int by_identity_and_process(const void *first, const void *second)
{
    const struct member *a = first;
    const struct member *b = second;
    return a->identity != b->identity ? order(a->identity, b->identity)
                                      : order(a->lock->process, b->lock->process);
}

/* Fills in the row of each lock record. */
static void merge_locks(struct rows *rows, const struct recording *recording, uint32_t *row_of)
{
    size_t count = 0;

    for (uint32_t i = 1; i <= recording->head.locks; i++)
        if (recording->locks[i].state != LOCK_UNUSED)
            rows->members[count++] =
                (struct member){identity_of(recording, i), &recording->locks[i]};
    qsort(rows->members, count, sizeof *rows->members, by_identity_and_process);

    for (const struct member *member = rows->members; member < rows->members + count; member++) {
        if (member == rows->members || member->identity != member[-1].identity)
            rows->rows[rows->count++].members = member;
        rows->rows[rows->count - 1].member_count++;
        row_of[member->lock - recording->locks] = (uint32_t)rows->count - 1;
    }
}

/* ---- Call sites ---- */

static int by_row_and_place(const void *first, const void *second)
{
    const struct call_site *a = first;
    const struct call_site *b = second;
    return a->row != b->row ? order(a->row, b->row) : order(a->place, b->place);
}

static void merge_sites(struct rows *rows, const struct recording *recording,
                        const uint32_t *row_of)
{
    struct call_site *sites = rows->sites;
    size_t count = 0;

    for (uint32_t i = 1; i <= recording->head.sites; i++) {
        const struct site_record *site = &recording->sites[i];
        if (site->lock && waits_in(&site->figures) > 0)
            sites[count++] =
                (struct call_site){row_of[site->lock], site->address, site->place, site->figures};
    }
    qsort(sites, count, sizeof *sites, by_row_and_place);

    for (size_t i = 0, kept = 0; i < count; i++) {
        struct row *row = &rows->rows[sites[i].row];
        spk_figures_add(&row->figures, &sites[i].figures);
        if (kept > 0 && by_row_and_place(&sites[kept - 1], &sites[i]) == 0) {
            spk_figures_add(&sites[kept - 1].figures, &sites[i].figures);
            continue;
        }
        if (row->site_count++ == 0)
            row->sites = &sites[kept];
        sites[kept++] = sites[i];
    }
}

/* ---- Samples ---- */

static int by_row_role_site_and_stack(const void *first, const void *second)
{
    const struct blame *a = first;
    const struct blame *b = second;

    if (a->row != b->row)
        return order(a->row, b->row);
    if (a->role != b->role)
        return order(a->role, b->role);
    return a->site != b->site ? order(a->site, b->site) : order(a->stack_hash, b->stack_hash);
}

static void merge_samples(struct rows *rows, const struct recording *recording,
                          const uint32_t *row_of)
{
    struct blame *blames = rows->blames;
    size_t count = 0;

    for (uint32_t i = 1; i <= recording->head.samples; i++) {
        const struct sample_record *sample = &recording->samples[i];
        const struct stack_record *stack = &recording->stacks[sample->stack];
        if (sample->lock && sample->wait > 0)
            blames[count++] = (struct blame){
                .row = row_of[sample->lock],
                .role = (enum role)sample->role,
                .site = sample->role == ROLE_WAITER && stack->depth > 0 ? stack->frames[0] : 0,
                .stack_hash = hash_of_stack(stack),
                .stack = stack,
                .samples = sample->count,
                .wait = sample->wait,
            };
    }
    qsort(blames, count, sizeof *blames, by_row_role_site_and_stack);

    for (size_t i = 0, kept = 0; i < count; i++) {
        struct row *row = &rows->rows[blames[i].row];
        if (kept > 0 && by_row_role_site_and_stack(&blames[kept - 1], &blames[i]) == 0) {
            blames[kept - 1].samples += blames[i].samples;
            blames[kept - 1].wait += blames[i].wait;
            continue;
        }
        if (row->blame_count++ == 0)
            row->blames = &blames[kept];
        blames[kept++] = blames[i];
    }
}

/* ---- The whole ---- */

static int worst_first(const void *first, const void *second)
{
    const struct row *a = first;
    const struct row *b = second;
    return a->figures.total_wait != b->figures.total_wait
               ? order(b->figures.total_wait, a->figures.total_wait)
               : order(b->site_count, a->site_count);
}

struct rows make_rows(const struct recording *recording)
{
    const struct recording_head *head = &recording->head;
    uint32_t *row_of = allocate(head->locks + 1, sizeof *row_of);
    struct rows rows = {
        .rows = allocate(head->locks, sizeof *rows.rows),
        .members = allocate(head->locks, sizeof *rows.members),
        .sites = allocate(head->sites, sizeof *rows.sites),
        .blames = allocate(head->samples, sizeof *rows.blames),
    };

    merge_locks(&rows, recording, row_of);
    merge_sites(&rows, recording, row_of);
    merge_samples(&rows, recording, row_of);
    free(row_of);

    qsort(rows.rows, rows.count, sizeof *rows.rows, worst_first);
    while (rows.count > 0 && rows.rows[rows.count - 1].site_count == 0)
        rows.count--;
    return rows;
}

void free_rows(struct rows *rows)
{
    free(rows->rows);
    free(rows->members);
    free(rows->sites);
    free(rows->blames);
}
