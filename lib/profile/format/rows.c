#include "rows.h"

#include "sort.h"

/* Until they are ranked, a row lies at the index of the record that stands for its family. */
struct maker {
    const struct recording *recording;
    const uint32_t *row_of; /* each lock record */
    uint64_t *waits;        /* of each lock record */
    struct row *rows;
};

const char *spk_kind_name(enum lock_kind kind)
{
    static const char *const names[KINDS] = {
        [KIND_SPINPARK] = "spinpark",
        [KIND_SPINPARK_RWLOCK] = "spinpark rwlock",
        [KIND_REPLACED_SPINLOCK] = "pthread spinlock",
        [KIND_REPLACED_MUTEX] = "pthread mutex",
        [KIND_REPLACED_RWLOCK] = "pthread rwlock",
        [KIND_LIBC_SPINLOCK] = "pthread spinlock",
        [KIND_LIBC_MUTEX] = "pthread mutex",
        [KIND_LIBC_RWLOCK] = "pthread rwlock",
        [KIND_SEMAPHORE] = "semaphore",
    };
    return names[kind];
}

static bool is_used(const struct maker *maker, uint64_t lock)
{
    return maker->recording->locks[lock].state != LOCK_UNUSED;
}

/* ---- Call sites ---- */

static int by_row_and_place(const void *first, const void *second)
{
    const struct call_site *a = first;
    const struct call_site *b = second;
    return a->row != b->row ? order(a->row, b->row) : order(a->place, b->place);
}

static int worst_site_first(const void *first, const void *second)
{
    const struct call_site *a = first;
    const struct call_site *b = second;
    return order(b->figures.total_wait, a->figures.total_wait);
}

static void merge_sites(const struct maker *maker, struct call_site *sites)
{
    const struct recording *recording = maker->recording;
    size_t count = 0;

    for (uint32_t i = 1; i <= recording->head.sites; i++) {
        const struct site_record *site = &recording->sites[i];
        const uint32_t kind = recording->locks[site->lock].kind;

        if (!is_used(maker, site->lock) || waits_in(&site->figures) == 0)
            continue;
        sites[count] = (struct call_site){maker->row_of[site->lock], site->address, site->place,
                                          site->figures};
        /* Whether a waiter on one of libc's sleeping locks slept cannot be seen from outside. */
        if (is_watched_kind(kind) && kind != KIND_LIBC_SPINLOCK)
            sites[count].figures.parked_wins = site->figures.contended;
        maker->waits[site->lock] += site->figures.total_wait;
        count++;
    }
    sort(sites, count, sizeof *sites, by_row_and_place);

    for (size_t i = 0, kept = 0; i < count; i++) {
        struct row *row = &maker->rows[sites[i].row];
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

static void add_blame(struct blame *sum, const struct blame *part)
{
    sum->samples += part->samples;
    sum->wait += part->wait;
    sum->holds.brief_wait += part->holds.brief_wait;
    sum->holds.long_wait += part->holds.long_wait;
    sum->holds.lengths += part->holds.lengths;
    for (int i = 0; i < ACTIVITIES; i++)
        sum->holds.looks[i] += part->holds.looks[i];
    vote_for_call(&sum->holds, part->holds.call, part->holds.call_lead);
}

static void merge_samples(const struct maker *maker, struct blame *blames)
{
    const struct recording *recording = maker->recording;
    size_t count = 0;

    for (uint32_t i = 1; i <= recording->head.samples; i++) {
        const struct sample_record *sample = &recording->samples[i];
        const struct stack_record *stack = &recording->stacks[sample->stack];

        if (is_used(maker, sample->lock) && sample->wait > 0)
            blames[count++] = (struct blame){
                .row = maker->row_of[sample->lock],
                .role = (enum role)sample->role,
                .site = sample->role == ROLE_WAITER && stack->depth > 0 ? stack->frames[0] : 0,
                .stack_hash = hash_of_frames(stack->taker, stack->frames, stack->depth),
                .stack = stack,
                .samples = sample->count,
                .wait = sample->wait,
                .holds = sample->holds,
            };
    }
    sort(blames, count, sizeof *blames, by_row_role_site_and_stack);

    for (size_t i = 0, kept = 0; i < count; i++) {
        struct row *row = &maker->rows[blames[i].row];
        if (kept > 0 && by_row_role_site_and_stack(&blames[kept - 1], &blames[i]) == 0) {
            add_blame(&blames[kept - 1], &blames[i]);
            continue;
        }
        if (row->blame_count++ == 0)
            row->blames = &blames[kept];
        blames[kept++] = blames[i];
    }
}

/* ---- Waits in progress ---- */

static int by_row_and_length(const void *first, const void *second)
{
    const struct pending *a = first;
    const struct pending *b = second;
    return a->row != b->row ? order(a->row, b->row) : order(b->length, a->length);
}

/* A semaphore that has never served as a lock matters if its taker is held up in turn. */
static bool is_waiting(const struct recording *recording, uint32_t thread)
{
    for (size_t i = 0; thread && i < WAIT_RECORDS; i++)
        if (recording->waits[i].lock && recording->waits[i].thread == thread)
            return true;
    return false;
}

static void list_pendings(const struct maker *maker, struct pending *pendings)
{
    const struct recording *recording = maker->recording;
    size_t count = 0;

    for (size_t i = 0; i < WAIT_RECORDS; i++) {
        const struct wait_record *wait = &recording->waits[i];
        const struct sighting *sighting = &recording->sightings[i];
        const uint64_t until =
            sighting->has_vanished ? sighting->seen_at : recording->head.copied_at;

        if (is_used(maker, wait->lock) && until > wait->began &&
            (!wait->may_be_for_signal || is_waiting(recording, sighting->holder)))
            pendings[count++] =
                (struct pending){maker->row_of[wait->lock], until - wait->began, wait, sighting};
    }
    sort(pendings, count, sizeof *pendings, by_row_and_length);

    for (const struct pending *pending = pendings; pending < pendings + count; pending++) {
        struct row *row = &maker->rows[pending->row];
        if (row->pending_count++ == 0)
            row->pendings = pending;
        row->pending_wait += pending->length;
        maker->waits[pending->wait->lock] += pending->length;
    }
}

/* ---- Members ---- */

static int by_row_and_identity(const void *first, const void *second)
{
    const struct member *a = first;
    const struct member *b = second;
    return a->row != b->row ? order(a->row, b->row) : order(a->identity, b->identity);
}

static int by_row_and_process(const void *first, const void *second)
{
    const struct member *a = first;
    const struct member *b = second;
    return a->row != b->row ? order(a->row, b->row) : order(a->lock->process, b->lock->process);
}

static void keep_what_is_common(struct row *row, const struct lock_record *lock)
{
    struct lock_record *common = &row->lock;

    if (common->state == LOCK_UNUSED) {
        *common = *lock;
        common->count = common->destroyed = 0;
    }
    if (!common->name[0])
        memcpy(common->name, lock->name, sizeof common->name);
    if (!common->origin)
        common->origin = lock->origin;
    if (!common->shared_id || common->shared_id != lock->shared_id)
        common->address = common->address == lock->address ? common->address : 0;
    common->place = common->place == lock->place ? common->place : 0;
}

/* Adds the records of one lock, or of one lock after another in one place. Returns their number. */
static size_t add_lock(struct row *row, const struct member *first, const struct member *end)
{
    const struct member *member = first;
    uint64_t wait = 0;
    bool lives = false;

    for (; member < end && by_row_and_identity(first, member) == 0; member++) {
        const struct lock_record *lock = member->lock;
        const uint64_t count = min_u64(lock->count, UINT32_MAX);

        keep_what_is_common(row, lock);
        lives |= lock->state == LOCK_LIVE;
        row->lock.count += lock->state == LOCK_LIVE ? 0 : count;
        row->lock.destroyed +=
            lock->state == LOCK_DESTROYED ? count : min_u64(lock->destroyed, count);
        wait += lock->state == LOCK_POOLED ? 0 : member->wait;
    }
    row->lock.count += lives;
    if (!row->hottest || wait > row->hottest_wait) {
        row->hottest = first->lock;
        row->hottest_wait = wait;
    }
    return (size_t)(member - first);
}

static void merge_members(const struct maker *maker, struct member *members)
{
    const struct recording *recording = maker->recording;
    size_t count = 0;

    /* A semaphore has a record even if all its waits were for signals. */
    for (uint32_t i = 1; i <= recording->head.locks; i++)
        if (is_used(maker, i) &&
            (recording->locks[i].kind != KIND_SEMAPHORE || maker->waits[i] > 0))
            members[count++] = (struct member){maker->row_of[i], spk_identity_of(recording, i),
                                               maker->waits[i], &recording->locks[i]};
    sort(members, count, sizeof *members, by_row_and_identity);
    for (size_t i = 0; i < count;)
        i += add_lock(&maker->rows[members[i].row], &members[i], members + count);

    sort(members, count, sizeof *members, by_row_and_process);
    for (size_t i = 0; i < count; i++)
        if (maker->rows[members[i].row].member_count++ == 0)
            maker->rows[members[i].row].members = &members[i];
}

/* ---- The whole ---- */

static int worst_row_first(const void *first, const void *second)
{
    const struct row *a = *(const struct row *const *)first;
    const struct row *b = *(const struct row *const *)second;
    return order(b->figures.total_wait + b->pending_wait, a->figures.total_wait + a->pending_wait);
}

bool spk_make_rows(struct rows *rows, const struct recording *recording,
                   const struct knowledge *knowledge, struct arena *arena)
{
    const struct recording_head *head = &recording->head;
    struct maker maker = {recording, spk_find_families(recording, knowledge, arena), NULL, NULL};
    struct call_site *sites = arena_take(arena, head->sites, sizeof *sites);
    struct blame *blames = arena_take(arena, head->samples, sizeof *blames);
    struct pending *pendings = arena_take(arena, WAIT_RECORDS, sizeof *pendings);
    struct member *members = arena_take(arena, head->locks, sizeof *members);

    maker.waits = arena_take(arena, head->locks, sizeof *maker.waits);
    maker.rows = arena_take(arena, head->locks, sizeof *maker.rows);
    *rows = (struct rows){arena_take(arena, head->locks, sizeof(void *)), 0, head->dropped_waits};
    if (!rows->rows)
        return false;
    merge_sites(&maker, sites);
    merge_samples(&maker, blames);
    list_pendings(&maker, pendings);
    merge_members(&maker, members);

    for (struct row *row = maker.rows; row <= maker.rows + head->locks; row++) {
        if (!row->hottest || (row->site_count == 0 && row->pending_count == 0))
            continue;
        row->sites = row->sites ? row->sites : sites;
        sort(row->sites, row->site_count, sizeof *row->sites, worst_site_first);
        row->lock.count = max_u64(row->lock.count, 1);
        spk_figures_add(&rows->totals, &row->figures);
        rows->rows[rows->count++] = row;
    }
    sort(rows->rows, rows->count, sizeof(void *), worst_row_first);
    return true;
}
