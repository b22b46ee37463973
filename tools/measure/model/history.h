/* PostgreSQL's spin-then-select() lock, in the three forms that its history compares. */
#ifndef MODEL_HISTORY_H
#define MODEL_HISTORY_H

#include <stdint.h>

/* Tries the atomic on every spin. */
void lock_atomic_always(volatile uint32_t *word);

/* While spinning, tries the atomic only when the lock looks free. */
void lock_read_first(volatile uint32_t *word);

/* The same, but sleeps after the fewest spins that the policy allows. */
void lock_spin_less(volatile uint32_t *word);

void unlock_by_store(volatile uint32_t *word);

#endif
