/* One run of the model: contenders think, lock, write and unlock, and it prints how they did. */
#include "arch.h"
#include "base/arithmetic.h"
#include "check.h"
#include "futex_mutex.h"
#include "history.h"
#include "kernel.h"
#include "memory.h"
#include "scheduler.h"
#include "spinpark.h"

#include <pthread.h>
#include <string.h>

static void lock_spinpark(volatile uint32_t *word)
{
    spinpark_lock((spinpark_t *)word);
}

static void unlock_spinpark(volatile uint32_t *word)
{
    spinpark_unlock((spinpark_t *)word);
}

/* These are the preload's functions, which this program links in place of libc's. */
static void lock_preloaded(volatile uint32_t *word)
{
    pthread_spin_lock((pthread_spinlock_t *)word);
}

static void unlock_preloaded(volatile uint32_t *word)
{
    pthread_spin_unlock((pthread_spinlock_t *)word);
}

static void lock_to_read(volatile uint32_t *word)
{
    spinpark_rwlock_rdlock((spinpark_rwlock_t *)word);
}

static void unlock_after_reading(volatile uint32_t *word)
{
    spinpark_rwlock_rdunlock((spinpark_rwlock_t *)word);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): its type is that of a lock function */
static void do_nothing(volatile uint32_t *word)
{
    (void)word;
}

static const struct kind {
    const char *name;
    void (*lock)(volatile uint32_t *word);
    void (*unlock)(volatile uint32_t *word);
    bool between_processes;
    bool only_reads;
} kinds[] = {
    {"atomic", lock_atomic_always, unlock_by_store, true, false},
    {"read-first", lock_read_first, unlock_by_store, true, false},
    {"spin-less", lock_spin_less, unlock_by_store, true, false},
    {"mutex", lock_futex_mutex, unlock_futex_mutex, false, false},
    {"threads", lock_spinpark, unlock_spinpark, false, false},
    {"processes", lock_spinpark, unlock_spinpark, true, false},
    {"preload", lock_preloaded, unlock_preloaded, false, false},
    {"readers", lock_to_read, unlock_after_reading, false, true},
    {"none", do_nothing, do_nothing, false, true},
};

static const struct kind *kind;
static uint64_t think, hold;
static uint64_t warm_at, end_at;

static uint64_t acquisitions;
static uint64_t worst_wait;
static uint64_t waiting_since[MOST_THREADS]; /* or 0 */

static void count_acquisition(void)
{
    /* A thread that meets nobody runs on past the end. */
    if (self->now >= warm_at && self->now < end_at && acquisitions++ == 0)
        line_transfers = sleeps = 0;
    worst_wait = max_u64(worst_wait, self->now - waiting_since[self->id]);
    waiting_since[self->id] = 0;
}

static void contend(void)
{
    static const struct thread *holder;
    volatile uint32_t *word = shared_line(LOCK_LINE);

    for (;;) {
        const uint64_t thought = think / 2 + random_below(think + 1);
        compute(thought - min_u64(thought, self->overlap));

        waiting_since[self->id] = self->now;
        kind->lock(word);
        CHECK(!holder);
        holder = kind->only_reads ? NULL : self;
        count_acquisition();

        compute(hold / 2);
        /* The data lies beside the lock, as it does in PostgreSQL. */
        if (kind->only_reads)
            (void)arch_load(word + 2);
        else
            arch_store(word + 1, 0);
        compute(hold - hold / 2);

        holder = NULL;
        self->overlap = 0;
        kind->unlock(word);
        if (kind->only_reads)
            catch_up(); /* nothing else would make it wait for the other threads */
    }
}

__attribute__((noreturn)) static void usage(void)
{
    fputs("usage: MODEL_MACHINE=NAME model LOCK CONTENDERS HOLD THINK MILLISECONDS\n"
          "  LOCK          atomic, read-first, spin-less or mutex;\n"
          "                or spinpark's threads, processes or preload;\n"
          "                or, for contenders that only read, spinpark's readers, or none\n"
          "  HOLD, THINK   nanoseconds\n"
          "  MILLISECONDS  modelled time, of which the first quarter is not counted\n"
          "prints acquisitions a second, line transfers and sleeps for each, and the worst wait "
          "in ms\n",
          stderr);
    exit(2);
}

static uint64_t number(const char *text, uint64_t least, uint64_t most)
{
    char *end = NULL;
    const uint64_t value = strtoull(text, &end, 10);
    if (end == text || *end || value < least || value > most) {
        fprintf(stderr, "model: '%s' is not a number from %llu to %llu\n", text,
                (unsigned long long)least, (unsigned long long)most);
        usage();
    }
    return value;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 6 && i < sizeof kinds / sizeof *kinds; i++)
        if (strcmp(argv[1], kinds[i].name) == 0)
            kind = &kinds[i];
    if (!kind)
        usage();
    const unsigned contenders = (unsigned)number(argv[2], 1, MOST_THREADS);
    hold = number(argv[3], 0, SECOND);
    think = number(argv[4], 0, SECOND);
    end_at = number(argv[5], 1, 100000) * MILLISECOND;
    warm_at = end_at / 4;

    if (kind->between_processes)
        memory_separate_threads();
    if (kind->lock == lock_spinpark)
        CHECK_EQUAL(spinpark_init((spinpark_t *)shared_line(LOCK_LINE),
                                  kind->between_processes ? SPINPARK_SHARED : 0),
                    0);
    if (kind->lock == lock_preloaded)
        CHECK_EQUAL(pthread_spin_init((pthread_spinlock_t *)shared_line(LOCK_LINE), 0), 0);
    scheduler_run(contenders, contend, end_at);

    for (unsigned i = 0; i < contenders; i++)
        if (waiting_since[i] && waiting_since[i] < end_at)
            worst_wait = max_u64(worst_wait, end_at - waiting_since[i]);
    const double count = (double)max_u64(acquisitions, 1);
    printf("%.0f %.2f %.4f %.1f\n", (double)acquisitions * SECOND / (double)(end_at - warm_at),
           (double)line_transfers / count, (double)sleeps / count,
           (double)worst_wait / MILLISECOND);
    return 0;
}
