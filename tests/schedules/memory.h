/*
 * Simulated memory. Real memory keeps the values that setting up left, and a location that some
 * schedule writes becomes a cell of the state: once for a lock, and per process for the library's.
 *
 * Stores wait in a buffer per thread, and leave it in any order that their orderings allow.
 */
#ifndef SCHEDULES_MEMORY_H
#define SCHEDULES_MEMORY_H

#include "state.h"

#define LOCKS    2
#define MAPPINGS 2
#define NO_CELL  0
#define NO_LOCK  (-1)

struct location {
    uintptr_t address;
    unsigned size;
    int lock;         /* the lock that it is part of, or NO_LOCK */
    unsigned offset;  /* in that lock */
    unsigned writers; /* a bit for each lock whose calls have written it */
};

extern struct location memory_cells[MOST_CELLS];
extern int memory_cell_count;

/* The two locks collide in any table indexed by up to 10 bits of hash_bits(); mappings in none. */
void memory_set_up(int processes, bool misaligned);
void *memory_lock(int lock, int mapping);

/* Whether nothing is known to write here, so that reading is not a step. */
bool memory_is_constant(uintptr_t address);

/* The cell that a thread's request names. If this makes a new one, states made so far are void. */
int memory_cell_of(const struct thread *thread);

void memory_reset(struct state *state);
uint64_t memory_value(value_id id);
value_id memory_value_id(uint64_t value);

uint64_t memory_load(const struct state *state, const struct thread *thread, int cell);
uint64_t memory_read(struct state *state, struct thread *thread, int cell); /* and tells views.h */
void memory_store(struct state *state, struct thread *thread, int cell, uint64_t operand);
uint64_t memory_update(struct state *state, struct thread *thread, int cell);

/* Makes the thread's store or update at once, but lets others miss it for a while (views.h). */
uint64_t memory_write_delayed(struct state *state, struct thread *thread, int cell);

/* Whether the thread's store or update would write the cell, were this its value. */
bool memory_would_write(const struct thread *thread, uint64_t value);

/* Stores even if it changes nothing, as x86's compare-and-swap does. */
uint64_t memory_update_unlocked(struct state *state, struct thread *thread, int cell);

bool memory_is_buffered(const struct thread *thread, int cell);
bool memory_is_buffered_elsewhere(const struct state *state, const struct thread *thread, int cell);

/* The store at this position if it may leave the buffer now, or else one that must precede it. */
int memory_next_to_drain(const struct thread *thread, int position);
void memory_drain(struct state *state, struct thread *thread, int position);
void memory_drain_all(struct state *state, struct thread *thread);

void memory_fence(struct state *state, struct thread *thread);

/* No more than both x86 and a full fence give: a store may pass it, unless an update followed. */
void memory_light_fence(struct state *state, struct thread *thread);

/* Calls a function that only loads, and shows it the lock as the thread would read it now. */
typedef unsigned inspector(const void *lock);
unsigned memory_inspect(const struct state *state, const struct thread *thread, int lock,
                        inspector *inspect);

/* The same with target_lock_state(). */
unsigned memory_lock_state(const struct state *state, const struct thread *thread, int lock);

/* What a load outside any call returns: during memory_inspect(), the state's value. */
uint64_t memory_peek(uintptr_t address, unsigned size);

#endif
