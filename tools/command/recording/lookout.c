#include "lookout.h"

#include "../outside/tasks.h"
#include "holder_stack.h"
#include "looks.h"
#include "module_files.h"
#include "os/os.h"
#include "profile/format/shared.h"
#include "profile/format/sightings.h"
#include "recorded.h"
#include "retakers.h"
#include "stuck_waits.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/resource.h>

#define INTERVAL      (5 * MILLISECOND) /* on average */
#define REST_FOR_WORK 100               /* so that it takes at most 1% of a CPU */
#define LONGEST_REST  (200 * MILLISECOND)
#define SLEEPS_EVERY  (100 * MILLISECOND)
#define LOCKS_A_ROUND 64
#define STACK_AFTER   (200 * MILLISECOND) /* behind one holder, and at most that often */

static struct {
    struct recording *recording;
    pthread_t thread;
    sem_t stop;
    bool has_started;
    uint32_t modules; /* that have been opened */
    uint64_t next_stack_at;
    uint64_t next_sleeps_at;
    uint64_t last_round_at;
    struct {
        uint64_t since;
        bool was_in_doubt;
    } holders[WAIT_RECORDS];
} lookout;

/* What one round has found out about a lock. */
struct held_lock {
    uint64_t address;
    pid_t process;
    pid_t holder; /* or 0 */
    bool is_holder_gone;
    struct look look;
    uint32_t stack;
};

struct round {
    uint64_t now;
    struct held_lock locks[LOCKS_A_ROUND];
    size_t count;
    bool is_holder_unknown[KINDS];
};

static void open_new_modules(const struct recording *recording)
{
    while (lookout.modules < min_u64(LOAD(recording->head.modules), MODULE_RECORDS - 1)) {
        const struct module_record *shared = &recording->modules[lookout.modules + 1];

        if (!OBSERVE(shared->fingerprint)) /* pairs with the recorder's publishing */
            return;
        struct module_record record = *shared;
        record.path[sizeof record.path - 1] = '\0';
        (void)module_file(&record);
        lookout.modules++;
    }
}

static bool lives(pid_t thread)
{
    struct task_status status;
    return read_task_status(thread, &status) ? !has_exited(&status) : is_hidden_task(thread);
}

static struct held_lock *look_at_lock(struct round *round, const struct seen_wait *wait)
{
    struct held_lock *lock = round->locks;

    for (; lock < round->locks + round->count; lock++)
        if (lock->address == wait->address && lock->process == wait->process)
            return lock;
    if (round->count == LOCKS_A_ROUND)
        return NULL;
    round->count++;
    *lock = (struct held_lock){.address = wait->address, .process = wait->process};
    if (!spk_read_holder(wait, &lock->holder))
        round->is_holder_unknown[wait->kind] = true;
    if (lock->holder)
        lock->look = look_at(lock->holder);
    lock->is_holder_gone = lock->holder && !lock->look.thread && !lives(lock->holder);
    if (!lock->look.thread && !lock->is_holder_gone)
        lock->holder = 0;
    return lock;
}

static uint32_t stack_of_holder(struct held_lock *lock, uint64_t now)
{
#ifndef OUTSIDE_LACKS
    if (!lock->stack && lock->look.activity == ASLEEP && now >= lookout.next_stack_at) {
        lock->stack = record_stack_of_sleeper(lookout.recording, lock->holder);
        lookout.next_stack_at = now + STACK_AFTER;
    }
#else
    (void)now;
#endif
    return lock->stack;
}

static void note_holder(struct sighting *sighting, size_t index, struct held_lock *lock,
                        uint64_t now)
{
    const bool is_in_doubt = !lock->look.thread;
    const bool was_in_doubt = lookout.holders[index].was_in_doubt;

    /* A process that is being killed loses its threads and its memory bit by bit. */
    lookout.holders[index].was_in_doubt = is_in_doubt;
    if (is_in_doubt && !was_in_doubt)
        return;
    if (sighting->holder != (uint32_t)lock->holder) {
        sighting->holder = (uint32_t)lock->holder;
        sighting->holder_stack = 0;
        lookout.holders[index].since = now;
    }
    sighting->holder_activity = lock->is_holder_gone ? ACTIVITIES : lock->look.activity;
    sighting->holder_call = lock->look.call;
    sighting->holder_joins = (uint32_t)lock->look.joins;
    if (!sighting->holder_stack && lock->look.thread &&
        now - lookout.holders[index].since >= STACK_AFTER)
        sighting->holder_stack = stack_of_holder(lock, now);
}

/* A round that comes much later than `rest` after the last shows that the command was stopped. */
static void do_round(struct recording *recording, uint64_t rest)
{
    struct round round = {.now = spk_os_now()};
    const size_t first = hash_bits((uintptr_t)round.now, 16); /* in case there is no room for all */
    const uint64_t passed = min_u64(round.now - lookout.last_round_at, 2 * rest);

    lookout.last_round_at = round.now;
    open_new_modules(recording);
    if (round.now >= lookout.next_sleeps_at) {
        find_retakers(recording, round.now - MILLISECOND);
        lookout.next_sleeps_at = round.now + SLEEPS_EVERY;
    }
    for (size_t i = 0; i < WAIT_RECORDS; i++) {
        const size_t index = (first + i) % WAIT_RECORDS;
        struct seen_wait wait;

        if (!is_wait_for_lock(recording, index) ||
            !spk_sight_wait(recording, index, round.now - LONG_HOLD / 4, is_recorded, &wait))
            continue;
        struct held_lock *lock = look_at_lock(&round, &wait);
        if (lock)
            note_holder(wait.sighting, index, lock, round.now);
        if (round.is_holder_unknown[wait.kind])
            note_waiter(wait.kind, wait.thread);
        check_stuck(recording, &wait, passed);
    }
    for (enum lock_kind kind = 0; kind < KINDS; kind++)
        if (round.is_holder_unknown[kind])
            look_at_likely_holders(kind);
    count_looks(recording);
}

static uint64_t time_on(clockid_t clock)
{
    struct timespec time = {0, 0};

    (void)clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static struct timespec deadline_after(clockid_t clock, uint64_t duration)
{
    const uint64_t time = time_on(clock) + duration;
    return (struct timespec){(time_t)(time / SECOND), (long)(time % SECOND)};
}

/* Its rounds are irregular, so that they cannot fall into step with the program's. */
static void *keep_watch(void *recording)
{
    uint64_t rest = 0;

    for (bool stops = false;;) {
        const uint64_t began = time_on(CLOCK_THREAD_CPUTIME_ID);

        do_round(recording, rest);
        if (stops)
            return NULL;

        const uint64_t work = time_on(CLOCK_THREAD_CPUTIME_ID) - began;
        rest = min_u64(max_u64(INTERVAL, REST_FOR_WORK * work), LONGEST_REST);
        const struct timespec until = deadline_after(CLOCK_REALTIME, jittered(rest, spk_os_now()));
        stops = sem_timedwait(&lookout.stop, &until) == 0;
    }
}

void start_lookout(struct recording *recording)
{
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        (void)setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    lookout.recording = recording;
    lookout.has_started = sem_init(&lookout.stop, 0, 0) == 0 &&
                          pthread_create(&lookout.thread, NULL, keep_watch, recording) == 0;
}

/* It may be stuck on a file system, and the report must not wait for that. */
void stop_lookout(void)
{
    const struct timespec until = deadline_after(CLOCK_REALTIME, SECOND);

    if (lookout.has_started && sem_post(&lookout.stop) == 0)
        (void)pthread_timedjoin_np(lookout.thread, NULL, &until);
}
