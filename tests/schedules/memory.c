#include "memory.h"

#include "check.h"
#include "hash.h"
#include "rules.h"
#include "target.h"
#include "views.h"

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

value_id memory_value_id(uint64_t value)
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
        state->cells[cell] = memory_value_id(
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

bool memory_is_buffered(const struct thread *thread, int cell)
{
    return newest_store(thread, BUFFER_DEPTH, cell) >= 0;
}

bool memory_is_buffered_elsewhere(const struct state *state, const struct thread *thread, int cell)
{
    for (const struct thread *other = state->threads; other < state->threads + MOST_THREADS;
         other++)
        if (other != thread && memory_is_buffered(other, cell))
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
    views_write(state, thread, cell,
                thread->buffer[position].releases ? SEAM_RELEASE : SEAM_RELAXED, false);
    for (; position + 1 < BUFFER_DEPTH; position++)
        thread->buffer[position] = thread->buffer[position + 1];
    thread->buffer[position] = (struct buffered_store){0};
}

void memory_drain_all(struct state *state, struct thread *thread)
{
    while (thread->buffer[0].cell != NO_CELL)
        memory_drain(state, thread, 0);
}

/* ---- Fences ---- */

void memory_fence(struct state *state, struct thread *thread)
{
    memory_drain_all(state, thread);
    views_fence(state, thread);
}

void memory_light_fence(struct state *state, struct thread *thread)
{
    while (thread->buffer[0].precedes_update)
        memory_drain(state, thread, 0);
    for (int position = 0; position < buffered_stores(thread); position++)
        thread->buffer[position].precedes_light_fence = true;
    views_fence(state, thread);
}

/* Whether the thread's write must wait for all of its earlier stores. */
static bool follows_all_stores(const struct thread *thread)
{
    return request_of(thread)->change.order == SEAM_RELEASE ||
           thread->buffer[0].precedes_light_fence;
}

/* ---- Accesses ---- */

uint64_t memory_load(const struct state *state, const struct thread *thread, int cell)
{
    const int own = newest_store(thread, buffered_stores(thread), cell);
    return values[own < 0 ? state->cells[cell] : thread->buffer[own].value];
}

uint64_t memory_read(struct state *state, struct thread *thread, int cell)
{
    if (!memory_is_buffered(thread, cell))
        views_read(state, thread, cell, SEAM_RELAXED);
    return memory_load(state, thread, cell);
}

static value_id operand_id(int cell, uint64_t value)
{
    return memory_value_id(memory_cells[cell].size == 4 ? (uint32_t)value : value);
}

void memory_store(struct state *state, struct thread *thread, int cell, uint64_t operand)
{
    if (buffered_stores(thread) == BUFFER_DEPTH)
        memory_drain(state, thread, 0);

    const bool releases = follows_all_stores(thread);
    struct buffered_store *store = &thread->buffer[buffered_stores(thread)];
    store->value = operand_id(cell, operand);
    store->cell = (uint8_t)cell;
    store->releases = releases;
}

uint64_t memory_update_unlocked(struct state *state, struct thread *thread, int cell)
{
    const uint64_t old = memory_load(state, thread, cell);
    memory_store(state, thread, cell, seam_changed(old, &request_of(thread)->change));
    return old;
}

/* On POWER a failed test-and-set is only a load, as is a failed compare-and-swap everywhere. */
bool memory_would_write(const struct thread *thread, uint64_t value)
{
    const struct seam_change *change = &request_of(thread)->change;

    if (request_of(thread)->kind == REQUEST_STORE)
        return true;
    return change->operation == SEAM_CAS
               ? value == change->expected
               : change->operation != SEAM_OR || seam_changed(value, change) != value;
}

static void drain_before_write(struct state *state, struct thread *thread, int cell)
{
    if (follows_all_stores(thread))
        memory_drain_all(state, thread);
    while (memory_is_buffered(thread, cell))
        memory_drain(state, thread, 0);
}

uint64_t memory_update(struct state *state, struct thread *thread, int cell)
{
    const struct seam_change *change = &request_of(thread)->change;

    drain_before_write(state, thread, cell);
    for (int position = 0; position < buffered_stores(thread); position++)
        thread->buffer[position].precedes_update = true;

    const uint64_t old = values[state->cells[cell]];
    const bool writes = memory_would_write(thread, old);
    views_read(state, thread, cell, writes ? change->order : SEAM_RELAXED);
    if (writes)
        views_write(state, thread, cell, change->order, true);
    state->cells[cell] = operand_id(cell, seam_changed(old, change));
    return old;
}

uint64_t memory_write_delayed(struct state *state, struct thread *thread, int cell)
{
    const struct request *request = request_of(thread);

    drain_before_write(state, thread, cell);

    const value_id replaced = state->cells[cell];
    const event_set carried = state->views.carried[cell];
    if (request->kind == REQUEST_UPDATE) {
        (void)memory_update(state, thread, cell);
    } else {
        state->cells[cell] = operand_id(cell, request->change.operand);
        views_write(state, thread, cell, request->change.order, false);
    }
    views_delay(state, thread, cell, replaced, carried);
    return request->kind == REQUEST_UPDATE ? values[replaced] : 0;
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
