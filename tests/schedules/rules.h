/*
 * What must hold in every schedule. The machine reports each event here, and protocol.h has the
 * rules that differ from one protocol to the next.
 *
 * A wake-up is lost if no thread can run while one sleeps. A timer may end that, and only a short
 * one, for a sleeper that is excused:
 *
 *   - it sleeps for a time, expecting no wake-up;
 *   - it sleeps in the wait queue of lib/os/queue.c, which another process cannot see;
 *   - it saw a handoff pending, and so could set no flag;
 *   - the word that it last read was about to be overwritten from another thread's store buffer,
 *     which is the race that a watcher's first sleep covers, and for version 1.0 its rescue;
 *   - the rescue is on, and a waiter has died, or libc has released the lock or wiped a flag.
 *
 * A sleeper that has nothing to wake for may sleep for ever, or until its deadline.
 */
#ifndef SCHEDULES_RULES_H
#define SCHEDULES_RULES_H

#include "state.h"

extern const char *broken_rule; /* NULL until one is */
extern unsigned paths_reached;

void rules_fail(const char *rule);

/* Before the thread reads or writes the cell. */
void rules_access(struct state *state, struct thread *thread, int cell);

/* After that, if it reads a value that has been replaced. */
void rules_read_stale(struct thread *thread);

/* As the thread goes to sleep until it is posted. */
bool rules_counts_as_held(const struct state *state, const struct thread *thread, int lock);
void rules_blocks(const struct state *state, struct thread *thread);

/* After the thread has written a lock that was in the state `before`. */
void rules_lock_written(struct state *state, struct thread *thread, int lock, unsigned before);

/* Before a store to the lock leaves the thread's buffer. */
void rules_store_drains(const struct state *state, int lock);

/* When no thread can run. Returns the path that this sleeper's timer stands for, if it may fire. */
unsigned rules_excuse(const struct state *state, const struct thread *thread);

/* When nothing at all can happen. */
void rules_at_end(const struct state *state);

/* ---- For the protocols ---- */

/* Whether the cell is part of a lock's mutex word. */
bool rules_is_mutex(int cell);

/* Checks that an attempt had the right to fail in this way. */
void rules_refused(const struct thread *thread, int result);

#endif
