#include "memory.h"

#include "check.h"
#include "hash.h"
#include "rules.h"
#include "target.h"

#define LOCK_ROOM   256
#define ARENA_PAGES 16384
#define MOST_VALUES 4096

struct location memory_cells[MOST_CELLS];
int memory_cell_count = 1;

/* Addresses to choose from, all at one offset in their pages. */
static char arena[ARENA_PAGES][4096] __attribute__((aligned(LOCK_ROOM)));
static char *locks[LOCKS][MAPPINGS];
static int process_count;

static const struct state *peeked_state;
static const struct thread *peeking_thread;

/* ---- Addresses ---- */

void memory_set_up(int processes, bool misaligned)
{
    const uint32_t hashes[MAPPINGS] = {0, 1U << 9};
    size_t next = 0;

    process_count = processes;
    for (int lock = 0; lock < LOCKS; lock++)
        for (int mapping = 0; mapping < MAPPINGS; mapping++) {
            do {
                CHECK(next < ARENA_PAGES);
                locks[lock][mapping] = arena[next++] + misaligned;
            } while (hash_bits((uintptr_t)locks[lock][mapping], 10) != hashes[mapping]);
        }
}

void *memory_lock(int lock, int mapping)
{
    return locks[lock][mapping];
}

/* Also moves the address into the first mapping. */
static int lock_at(uintptr_t *address)
{
    for (int lock = 0; lock < LOCKS; lock++)
        for (int mapping = 0; mapping < MAPPINGS; mapping++) {
            const uintptr_t offset = *address - (uintptr_t)locks[lock][mapping];
            if (offset < LOCK_ROOM) {
                *address = (uintptr_t)locks[lock][0] + offset;
                return lock;
            }
        }
    return NO_LOCK;
}

static int find_cell(uintptr_t address)
{
    for (int cell = 1; cell < memory_cell_count; cell++)
        if (memory_cells[cell].address == address)
            return cell;
    return NO_CELL;
}

static int for_process(int cell, const struct thread *thread)
{
    return memory_cells[cell].lock == NO_LOCK ? cell + thread->process : cell;
}

bool memory_is_constant(uintptr_t address)
{
    return lock_at(&address) == NO_LOCK && find_cell(address) == NO_CELL;
}

static int find_or_make_cell(uintptr_t address, unsigned size)
{
    const int lock = lock_at(&address);
    const unsigned offset = lock == NO_LOCK ? 0 : (unsigned)(address - (uintptr_t)locks[lock][0]);

    if (find_cell(address) == NO_CELL)
        for (int copy = 0; copy < (lock == NO_LOCK ? process_count : 1); copy++) {
            CHECK(memory_cell_count < MOST_CELLS);
            memory_cells[memory_cell_count++] = (struct location){address, size, lock, offset, 0};
        }
    const int cell = find_cell(address);
    CHECK_EQUAL(memory_cells[cell].size, size);
    return cell;
}

int memory_cell_of(const struct thread *thread)
{
    struct point *point = &call_points[thread->point];
    if (point->cell == NO_CELL)
        point->cell = find_or_make_cell(point->request.address, point->request.size);
    return for_process(point->cell, thread);
}

/* ---- Values ---- */

static uint64_t values[MOST_VALUES]; /* open addressing; slot 0 stands for zero */

static value_id value_id_of(uint64_t value)
{
    if (value == 0)
        return 0;
    for (uint64_t probe = hash_mix(0, value), tries = 0;; probe++) {
        const value_id id = (value_id)(1 + probe % (MOST_VALUES - 1));
        CHECK(++tries < MOST_VALUES);
        if (values[id] == 0)
            values[id] = value;
        if (values[id] == value)
            return id;
    }
}

uint64_t memory_value(value_id id)
{
    return values[id];
}

void memory_reset(struct state *state)
{
    for (int cell = 1; cell < memory_cell_count; cell++)
        state->cells[cell] = value_id_of(
            seam_peek((const void *)memory_cells[cell].address, memory_cells[cell].size));
}

/* ---- Store buffers ---- */

static int buffered_stores(const struct thread *thread)
{
    int count = 0;
    while (count < BUFFER_DEPTH && thread->buffer[count].cell != NO_CELL)
        count++;
    return count;
}

/* Among the first `count` stores, the newest to this cell, or -1. */
static int newest_store(const struct thread *thread, int count, int cell)
{
    while (count > 0 && thread->buffer[count - 1].cell != cell)
        count--;
    return count - 1;
}

bool memory_is_buffered_elsewhere(const struct state *state, const struct thread *thread, int cell)
{
    for (const struct thread *other = state->threads; other < state->threads + MOST_THREADS;
         other++)
        if (other != thread && newest_store(other, BUFFER_DEPTH, cell) >= 0)
            return true;
    return false;
}

int memory_next_to_drain(const struct thread *thread, int position)
{
    while (!thread->buffer[position].releases) {
        const int earlier = newest_store(thread, position, thread->buffer[position].cell);
        if (earlier < 0)
            return position;
        position = earlier;
    }
    return 0;
}

void memory_drain(struct state *state, struct thread *thread, int position)
{
    const int cell = thread->buffer[position].cell;

    if (memory_cells[cell].lock != NO_LOCK)
        rules_store_drains(state, memory_cells[cell].lock);
    state->cells[cell] = thread->buffer[position].value;
    for (; position + 1 < BUFFER_DEPTH; position++)
        thread->buffer[position] = thread->buffer[position + 1];
    thread->buffer[position] = (struct buffered_store){0, NO_CELL, false};
}

void memory_drain_all(struct state *state, struct thread *thread)
{
    while (thread->buffer[0].cell != NO_CELL)
        memory_drain(state, thread, 0);
}

/* ---- Accesses ---- */

uint64_t memory_load(const struct state *state, const struct thread *thread, int cell)
{
    const int own = newest_store(thread, buffered_stores(thread), cell);
    return values[own < 0 ? state->cells[cell] : thread->buffer[own].value];
}

static value_id operand_id(int cell, uint64_t value)
{
    return value_id_of(memory_cells[cell].size == 4 ? (uint32_t)value : value);
}

void memory_store(struct state *state, struct thread *thread, int cell, uint64_t operand)
{
    const struct seam_change *change = &request_of(thread)->change;
    const value_id value = operand_id(cell, operand);

    if (buffered_stores(thread) == BUFFER_DEPTH)
        memory_drain(state, thread, 0);
    thread->buffer[buffered_stores(thread)] =
        (struct buffered_store){value, (uint8_t)cell, change->order == SEAM_RELEASE};
}

uint64_t memory_update_unlocked(struct state *state, struct thread *thread, int cell)
{
    const uint64_t old = memory_load(state, thread, cell);
    memory_store(state, thread, cell, seam_changed(old, &request_of(thread)->change));
    return old;
}

uint64_t memory_update(struct state *state, struct thread *thread, int cell)
{
    const struct seam_change *change = &request_of(thread)->change;

    if (change->order == SEAM_RELEASE)
        memory_drain_all(state, thread);
    while (newest_store(thread, buffered_stores(thread), cell) >= 0)
        memory_drain(state, thread, 0);

    const uint64_t old = values[state->cells[cell]];
    state->cells[cell] = operand_id(cell, seam_changed(old, change));
    return old;
}

unsigned memory_inspect(const struct state *state, const struct thread *thread, int lock,
                        inspector *inspect)
{
    peeked_state = state;
    peeking_thread = thread;
    const unsigned finding = inspect(locks[lock][thread->mapping]);
    peeked_state = NULL;
    return finding;
}

unsigned memory_lock_state(const struct state *state, const struct thread *thread, int lock)
{
    return memory_inspect(state, thread, lock, target_lock_state);
}

uint64_t memory_peek(uintptr_t address, unsigned size)
{
    if (peeked_state) {
        (void)lock_at(&address);
        const int cell = find_cell(address);
        if (cell != NO_CELL)
            return memory_load(peeked_state, peeking_thread, for_process(cell, peeking_thread));
    }
    return seam_peek((const void *)address, size);
}
