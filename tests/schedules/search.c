#include "search.h"

#include "check.h"
#include "hash.h"
#include "memory.h"
#include "rules.h"
#include "setup.h"

#include <sys/mman.h>

/* An entry is a state's hash, with what was left to spend there in place of its lowest bits. */
#define PREEMPTIONS       UINT64_C(0x0F)
#define DISTURBANCE_SHIFT 4
#define DISTURBANCES      UINT64_C(0x70)
#define ON_PATH           UINT64_C(0x80)
#define NOTES             UINT64_C(0xFF)

static uint64_t *table;
static size_t slots, states;

static uint64_t *entry_for(uint64_t hash)
{
    size_t slot = (hash >> 8) & (slots - 1);
    while (table[slot] && (table[slot] & ~NOTES) != hash)
        slot = (slot + 1) & (slots - 1);
    return &table[slot];
}

static void resize_table(size_t new_slots, bool keep)
{
    uint64_t *const old = table;
    const size_t old_slots = slots;

    slots = new_slots;
    table = mmap(NULL, slots * sizeof *table, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                 -1, 0);
    CHECK(table != MAP_FAILED);
    (void)madvise(table, slots * sizeof *table, MADV_HUGEPAGE);
    for (size_t i = 0; keep && i < old_slots; i++)
        if (old[i])
            *entry_for(old[i] & ~NOTES) = old[i];
    if (old)
        (void)munmap(old, old_slots * sizeof *old);
}

/* A sum, so that states that differ only in which thread is which are one. */
static uint64_t hash_state(const struct state *state)
{
    uint64_t hash = hash_bytes(state->cells, (size_t)memory_cell_count * sizeof *state->cells);
    if (is_weakly_ordered())
        hash = hash_mix(hash, hash_bytes(&state->views, offsetof(struct views, carried) +
                                                            (size_t)memory_cell_count));
    for (int i = 0; i < thread_count; i++)
        hash += hash_bytes(&state->threads[i], sizeof *state->threads);
    return hash_mix(hash, 2U * state->is_destroyed + state->may_need_rescue) & ~NOTES;
}

/* Returns false if the state has been searched with at least as much left to spend. */
static bool enter(const struct state *state, uint64_t hash)
{
    const uint64_t disturbances = (uint64_t)state->disturbances << DISTURBANCE_SHIFT;
    const uint64_t entered = hash | ON_PATH | disturbances | state->preemptions;
    uint64_t *entry = entry_for(hash);

    if (*entry == entered)
        rules_fail("no progress");
    if (*entry && (*entry & PREEMPTIONS) >= state->preemptions &&
        (*entry & DISTURBANCES) >= disturbances)
        return false;

    states += !*entry;
    *entry = entered;
    if (states > slots / 2)
        resize_table(4 * slots, true);
    return true;
}

/* Returns false to stop: a rule is broken, or a new cell has shown that steps were missed. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than LONGEST_SCHEDULE */
static bool visit(const struct state *state, struct schedule *schedule)
{
    if (memory_cell_count != schedule->cells || broken_rule)
        return false;
    const uint64_t hash = hash_state(state);
    if (!enter(state, hash))
        return !broken_rule;
    if (schedule->length == LONGEST_SCHEDULE)
        rules_fail("no progress");

    struct move moves[MOST_MOVES];
    const int count = machine_moves(state, moves);
    if (memory_cell_count != schedule->cells || broken_rule)
        return false;
    for (int i = 0; i < count; i++) {
        struct state next = *state;
        schedule->moves[schedule->length++] = moves[i];
        machine_move(&next, moves[i]);
        if (!visit(&next, schedule))
            return false;
        schedule->length--;
    }
    *entry_for(hash) &= ~ON_PATH;
    return true;
}

size_t search(struct schedule *schedule, int enough_cells)
{
    CHECK(scenario.disturbances <= DISTURBANCES >> DISTURBANCE_SHIFT);
    do {
        struct state state;
        call_forget_all();
        broken_rule = NULL;
        paths_reached = 0;
        states = 0;
        if (memory_cell_count >= enough_cells)
            break;
        resize_table(1 << 14, false);
        schedule->cells = memory_cell_count;
        schedule->length = 0;
        machine_start(&state);
        visit(&state, schedule);
    } while (memory_cell_count != schedule->cells);
    return states;
}
