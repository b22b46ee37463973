/* Objects whose cells collide, and threads that race on one, only cost a wait its record. */
#include "retaking.h"

#include "profile/format/recording.h"
#include "profile/format/shared.h"

#define CELL_BITS 10
#define HOLDS     32
#define SIGNALS   14

#define BROADCAST 1U /* in a signal's time */

/* No machine has been up this long, and no calendar is earlier. */
#define MONOTONIC_BELOW 1000000000

/* A mutex that is used with a condition. Its holder alone writes here. */
static struct mutex_cell {
    const pthread_mutex_t *mutex;
    uint64_t changed_hands_at; /* the last time that is known */
    uint32_t count;
    struct hold {
        uint64_t began;
        uint64_t ended;
        uint32_t stack;
    } holds[HOLDS];
} LINE_ALIGNED mutexes[1 << CELL_BITS];

static struct condition_cell {
    const pthread_cond_t *condition;
    uint32_t sleepers; /* for whom no signal has been noted */
    uint32_t count;
    uint64_t signals[SIGNALS]; /* their times, or 0 once a sleeper has answered */
} LINE_ALIGNED conditions[1 << CELL_BITS];

static struct mutex_cell *cell_of_mutex(const pthread_mutex_t *mutex)
{
    return &mutexes[hash_bits((uintptr_t)mutex, CELL_BITS)];
}

static struct condition_cell *cell_of_condition(const pthread_cond_t *condition)
{
    return &conditions[hash_bits((uintptr_t)condition, CELL_BITS)];
}

/* ---- Holds ---- */

void spk_note_hold_begins(const pthread_mutex_t *mutex)
{
    struct mutex_cell *cell = cell_of_mutex(mutex);

    if (LOAD(cell->mutex) == mutex)
        STORE(cell->changed_hands_at, WATCHER.now());
}

void spk_note_hold_ends(const pthread_mutex_t *mutex, const void *call_site, uintptr_t frame)
{
    struct mutex_cell *cell = cell_of_mutex(mutex);

    if (LOAD(cell->mutex) != mutex)
        return;

    const uint64_t now = WATCHER.now();
    const uint64_t began = SWAP(cell->changed_hands_at, now);
    if (now >= began + LONG_HOLD)
        cell->holds[cell->count++ % HOLDS] = (struct hold){
            began, now, WATCHER.stack_of_holder(call_site, taker_of(mutex, frame), now - began)};
}

/* ---- Signals ---- */

static bool count_down(uint32_t *sleepers, bool to_zero)
{
    for (uint32_t seen; (seen = LOAD(*sleepers)) > 0;)
        if (CLAIM(*sleepers, seen, to_zero ? 0 : seen - 1))
            return true;
    return false;
}

void spk_note_signal(const pthread_cond_t *condition, bool is_broadcast)
{
    struct condition_cell *cell = cell_of_condition(condition);

    if (LOAD(cell->condition) == condition && count_down(&cell->sleepers, is_broadcast))
        STORE(cell->signals[ADD(cell->count, 1) % SIGNALS],
              (WATCHER.now() & ~(uint64_t)BROADCAST) | is_broadcast);
}

/* The first signal during the sleep that no other sleeper has answered, or NEVER. */
static uint64_t answer_signal(const struct sleep *sleep)
{
    struct condition_cell *cell = cell_of_condition(sleep->condition);
    uint64_t *first = NULL;
    uint64_t time = NEVER;

    for (size_t i = 0; LOAD(cell->condition) == sleep->condition && i < SIGNALS; i++) {
        const uint64_t each = LOAD(cell->signals[i]);
        if (each >= sleep->began && each < time) {
            first = &cell->signals[i];
            time = each;
        }
    }
    if (first && !(time & BROADCAST))
        STORE(*first, 0);
    return time;
}

/* ---- Sleeps ---- */

void spk_note_sleep_begins(struct sleep *sleep)
{
    struct condition_cell *condition = cell_of_condition(sleep->condition);
    struct mutex_cell *mutex = cell_of_mutex(sleep->mutex);

    sleep->began = WATCHER.now();
    if (LOAD(condition->condition) != sleep->condition) {
        STORE(condition->condition, sleep->condition);
        STORE(condition->sleepers, 0);
    }
    ADD(condition->sleepers, 1);
    if (LOAD(mutex->mutex) != sleep->mutex) {
        STORE(mutex->mutex, sleep->mutex);
        mutex->count = 0;
    }
    STORE(mutex->changed_hands_at, sleep->began);
    WATCHER.sleep_begins(sleep->mutex, sleep->call_site, &sleep->began);
}

static uint64_t time_of_deadline(const struct timespec *deadline, uint64_t now)
{
    struct timespec time = *deadline;

    (void)clock_gettime(deadline->tv_sec < MONOTONIC_BELOW ? CLOCK_MONOTONIC : CLOCK_REALTIME,
                        &time);
    const uint64_t late = ((uint64_t)time.tv_sec - (uint64_t)deadline->tv_sec) * SECOND +
                          (uint64_t)(time.tv_nsec - deadline->tv_nsec);
    return now - min_u64(late, now);
}

static void record_holds_since(const struct sleep *sleep, uint64_t woken_at)
{
    const struct mutex_cell *cell = cell_of_mutex(sleep->mutex);
    uint64_t waited = 0;

    for (uint32_t i = 1; i <= min_u64(cell->count, HOLDS); i++) {
        const struct hold hold = cell->holds[(cell->count - i) % HOLDS];
        const uint64_t began = max_u64(hold.began, woken_at);

        if (hold.ended < time_after(began, LONG_HOLD))
            break;
        recognise_lock(sleep->mutex, spare_word_of_mutex(sleep->mutex));
        WATCHER.was_held(sleep->mutex, sleep->call_site, hold.stack, hold.ended - began);
        waited += hold.ended - began;
    }
    if (waited)
        WATCHER.has_waited(sleep->mutex, sleep->call_site, waited);
}

int spk_note_sleep_ends(const struct sleep *sleep, int result)
{
    struct mutex_cell *cell = cell_of_mutex(sleep->mutex);
    const bool has_timed_out = result == ETIMEDOUT && sleep->deadline;

    WATCHER.sleep_ends();
    if (has_timed_out)
        (void)count_down(&cell_of_condition(sleep->condition)->sleepers, false);
    if ((result != 0 && !has_timed_out) || LOAD(cell->mutex) != sleep->mutex)
        return result;

    const uint64_t now = WATCHER.now();
    const uint64_t woken_at =
        has_timed_out ? time_of_deadline(sleep->deadline, now) : answer_signal(sleep);
    record_holds_since(sleep, max_u64(woken_at, sleep->began));
    STORE(cell->changed_hands_at, now);
    return result;
}
