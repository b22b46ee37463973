#include "history.h"

#include "arch.h"
#include "base/arithmetic.h"
#include "machine.h"
#include "memory.h"
#include "os/os.h"
#include "scheduler.h"

#define FEWEST_SPINS 10
#define FIRST_SPINS  100
#define MOST_SPINS   1000

/* Returns whether it took the lock within so many spins. */
static bool spin(volatile uint32_t *word, uint64_t spins, bool reads_first)
{
    const uint64_t turn = the_machine()->relax;

    for (uint64_t done = 0; done < spins; done++) {
        if (reads_first && arch_load(word)) {
            const uint64_t before = self->now;
            memory_poll(word, 1, (spins - done - 1) * turn);
            done += (self->now - before) / turn;
        } else if (arch_test_and_set_acquire(word)) {
            return true;
        }
        arch_relax();
    }
    return false;
}

static void lock(volatile uint32_t *word, bool reads_first, uint64_t most_spins)
{
    static uint64_t learned[MOST_THREADS];

    if (arch_test_and_set_acquire(word))
        return;

    const uint64_t spins = min_u64(learned[self->id] ? learned[self->id] : FIRST_SPINS, most_spins);
    uint64_t delay = 0;
    while (!spin(word, spins, reads_first)) {
        delay += random_below(delay);
        if (delay == 0 || delay > SECOND)
            delay = MILLISECOND;
        spk_os_sleep(delay);
    }
    learned[self->id] = delay ? max_u64(spins - 1, FEWEST_SPINS) : spins + 100;
}

void lock_atomic_always(volatile uint32_t *word)
{
    lock(word, false, MOST_SPINS);
}

void lock_read_first(volatile uint32_t *word)
{
    lock(word, true, MOST_SPINS);
}

void lock_spin_less(volatile uint32_t *word)
{
    lock(word, true, FEWEST_SPINS);
}

void unlock_by_store(volatile uint32_t *word)
{
    arch_store_release(word, 0);
}
