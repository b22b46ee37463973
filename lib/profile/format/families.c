#include "families.h"

/* Of each role, so many of a lock's heaviest stacks are compared with other locks'. */
#define CODES 4

#define CLUES_PER_LOCK (2 + CODES * CODES)

struct codes {
    uint32_t heaviest[ROLES][CODES]; /* samples, or 0 */
};

struct clue {
    uint64_t hash;
    uint32_t lock; /* the first that had it, or 0 */
};

/* The families are trees, whose roots are their own parents. */
struct finder {
    const struct recording *recording;
    const struct knowledge *knowledge;
    uint32_t *parents;
    struct clue *clues;
    size_t capacity;
};

uint64_t spk_identity_of(const struct recording *recording, uint32_t lock)
{
    const struct lock_record *record = &recording->locks[lock];

    if (record->shared_id)
        return mixed(mixed(0, 1), record->shared_id);
    if (record->place)
        return mixed(mixed(0, 2), record->place);
    if (record->state != LOCK_LIVE)
        return mixed(mixed(0, 3), lock);
    /* Forks inherit a lock on the heap at one address. */
    return mixed(mixed(mixed(mixed(0, 4), record->address), record->program), record->origin);
}

static uint32_t root_of(uint32_t *parents, uint32_t lock)
{
    while (parents[lock] != lock)
        lock = parents[lock] = parents[parents[lock]];
    return lock;
}

/* Locks that have a clue in common are of one family. */
static void note(struct finder *finder, uint32_t lock, uint64_t scope, uint64_t trait)
{
    const uint64_t hash = mixed(mixed(scope, trait), 0);
    size_t at = (size_t)(hash >> 32) % finder->capacity;

    while (finder->clues[at].lock && finder->clues[at].hash != hash)
        at = (at + 1) % finder->capacity;
    if (finder->clues[at].lock)
        finder->parents[root_of(finder->parents, lock)] =
            root_of(finder->parents, finder->clues[at].lock);
    else
        finder->clues[at] = (struct clue){hash, lock};
}

static uint64_t code_in(const struct finder *finder, uint64_t stack)
{
    return stack ? finder->knowledge->code_of(finder->knowledge->context,
                                              &finder->recording->stacks[stack])
                 : 0;
}

static void note_pairs(struct finder *finder, uint32_t lock, uint64_t scope,
                       const struct codes *codes)
{
    const struct sample_record *samples = finder->recording->samples;
    const uint32_t *holders = codes->heaviest[ROLE_HOLDER];
    const uint32_t *waiters = codes->heaviest[ROLE_WAITER];

    for (size_t i = 0; i < CODES && waiters[i]; i++) {
        const uint64_t waiter = code_in(finder, samples[waiters[i]].stack);

        for (size_t j = 0; j < CODES && (holders[j] || j == 0); j++) {
            const uint64_t holder = code_in(finder, samples[holders[j]].stack);
            note(finder, lock, mixed(scope, min_u64(holder, waiter)), max_u64(holder, waiter));
        }
    }
}

static void note_clues(struct finder *finder, uint32_t lock, const struct codes *codes)
{
    const struct lock_record *record = &finder->recording->locks[lock];
    const struct knowledge *knowledge = finder->knowledge;
    const uint64_t kind = mixed(1, record->kind);

    /* A name belongs to one life of a lock, and may have been given in one process only. */
    if (!record->name[0] || record->state == LOCK_LIVE)
        note(finder, lock, kind, spk_identity_of(finder->recording, lock));
    if (record->name[0]) {
        note(finder, lock, kind, hash_of_text(1, record->name));
        return;
    }

    const uint64_t scope =
        mixed(kind, record->place ? knowledge->variable_at(knowledge->context, record->place) : 0);
    if (record->origin && knowledge->code_of)
        note(finder, lock, scope, code_in(finder, record->origin));
    else if (codes->heaviest[ROLE_WAITER][0])
        note_pairs(finder, lock, scope, codes);
    else if (record->first_wait && !record->shared_id)
        note(finder, lock, scope, record->first_wait);
}

static void rank_sample(const struct recording *recording, uint32_t *heaviest, uint32_t sample)
{
    for (size_t i = 0; i < CODES && sample; i++) {
        if (!heaviest[i] ||
            recording->samples[sample].wait > recording->samples[heaviest[i]].wait) {
            const uint32_t lighter = heaviest[i];
            heaviest[i] = sample;
            sample = lighter;
        }
    }
}

uint32_t *spk_find_families(const struct recording *recording, const struct knowledge *knowledge,
                            struct arena *arena)
{
    const uint32_t locks = recording->head.locks;
    struct finder finder = {recording, knowledge, .capacity = (size_t)(locks + 1) * CLUES_PER_LOCK};
    struct codes *codes = arena_take(arena, locks, sizeof *codes);

    finder.parents = arena_take(arena, locks, sizeof *finder.parents);
    finder.clues = arena_take(arena, finder.capacity, sizeof *finder.clues);
    if (!finder.clues)
        return NULL;
    for (uint32_t i = 1; knowledge->code_of && i <= recording->head.samples; i++) {
        const struct sample_record *sample = &recording->samples[i];
        if (sample->lock && sample->stack)
            rank_sample(recording, codes[sample->lock].heaviest[sample->role], i);
    }
    for (uint32_t i = 1; i <= locks; i++)
        finder.parents[i] = i;
    for (uint32_t i = 1; i <= locks; i++)
        if (recording->locks[i].state != LOCK_UNUSED)
            note_clues(&finder, i, &codes[i]);
    for (uint32_t i = 1; i <= locks; i++)
        finder.parents[i] = root_of(finder.parents, i);
    return finder.parents;
}
