/*
 * Watches semaphores that serve as locks: those that are posted by a thread that took them. The
 * recorder drops a wait that no such post ended.
 */
#include "watch.h"

#include "profile/format/shared.h"
#include "profile/record/thread.h"

#include <fcntl.h>
#include <stdarg.h>

#define MOST_HELD 8

/* What this thread has taken and not posted. Signals that it has consumed stay until pushed out. */
static __thread struct taking held[MOST_HELD] WITHOUT_CALLS;
static __thread unsigned takings WITHOUT_CALLS;

static struct taking *find_held(const sem_t *semaphore)
{
    for (size_t i = 0; i < MOST_HELD; i++)
        if (held[i].lock == semaphore)
            return &held[i];
    return NULL;
}

static void forget(const sem_t *semaphore)
{
    struct taking *taking = find_held(semaphore);
    if (taking)
        taking->lock = NULL;
}

/* Semaphores that share a note take it from each other, and are then known less well. */
#define NOTE_BITS 12
static struct semaphore_note notes[1 << NOTE_BITS];

static struct semaphore_note *note_of(const sem_t *semaphore)
{
    return &notes[hash_bits((uintptr_t)semaphore, NOTE_BITS)];
}

static bool has_note(const sem_t *semaphore)
{
    return LOAD(note_of(semaphore)->semaphore) == (uintptr_t)semaphore;
}

/* One that starts at 0 counts events, even if a thread both consumes and posts them. */
static void note_first_value(const sem_t *semaphore, unsigned value)
{
    struct semaphore_note *note = note_of(semaphore);

    STORE(note->holder, 0);
    STORE(note->only_signals, value == 0);
    STORE(note->serves_as_lock, false);
    STORE(note->semaphore, (uintptr_t)semaphore);
}

static bool only_signals(const sem_t *semaphore)
{
    return has_note(semaphore) && LOAD(note_of(semaphore)->only_signals);
}

static void note_holder(const sem_t *semaphore, uint32_t thread)
{
    if (has_note(semaphore) && LOAD(note_of(semaphore)->holder) != thread)
        STORE(note_of(semaphore)->holder, thread);
}

/*
 * A new thread that makes a semaphore and takes it at once has made one that starts at 0. That is
 * how Python lets others wait for a thread's end.
 */
static __thread const sem_t *just_made WITHOUT_CALLS;

static ALWAYS_INLINE int note_if_taken(const sem_t *semaphore, int result)
{
    const bool is_first_taking = semaphore == just_made;

    just_made = NULL;
    if (result == 0 && !is_first_taking && !only_signals(semaphore) && !find_held(semaphore)) {
        struct taking *taking = find_held(NULL);
        *(taking ? taking : &held[takings++ % MOST_HELD]) =
            (struct taking){semaphore, CALL_SITE(), CALLER_FRAME()};
        note_holder(semaphore, own_thread());
    }
    return result;
}

static int take_within(sem_t *semaphore, struct limit limit)
{
    if (!limit.deadline)
        return spk_next.sem_wait(semaphore);
#ifdef HAS_CLOCK_LOCKS
    if (limit.clock != CLOCK_REALTIME)
        return spk_next.sem_clockwait(semaphore, limit.clock, limit.deadline);
#endif
    return spk_next.sem_timedwait(semaphore, limit.deadline);
}

static OUT_OF_LINE int take(sem_t *semaphore, struct limit limit, const void *call_site)
{
    const int saved_errno = errno;
    struct observation observation;

    (void)next();
    /* A thread that takes it twice is waiting for another's signal. */
    if (only_signals(semaphore) || find_held(semaphore))
        return take_within(semaphore, limit);
    if (limit.clock == CLOCK_REALTIME)
        pthread_testcancel(); /* as libc does, even if the semaphore is free */
    if (spk_next.sem_trywait(semaphore) == 0)
        return 0;
    errno = saved_errno;
    RECORDER.wait_begins(&observation, semaphore, KIND_SEMAPHORE, call_site);
    WATCHER.describe_wait(
        &observation,
        (struct wait_traits){limit.deadline != NULL,
                             has_note(semaphore) && LOAD(note_of(semaphore)->serves_as_lock),
                             note_of(semaphore)});
    return spk_watch_outcome(&observation, take_within(semaphore, limit));
}

EXPORTED int sem_wait(sem_t *semaphore)
{
    return note_if_taken(semaphore, take(semaphore, FOR_EVER, CALL_SITE()));
}

EXPORTED int sem_trywait(sem_t *semaphore)
{
    return note_if_taken(semaphore, next()->sem_trywait(semaphore));
}

EXPORTED int sem_timedwait(sem_t *semaphore, const struct timespec *deadline)
{
    if (!is_valid_deadline(CLOCK_REALTIME, deadline))
        return next()->sem_timedwait(semaphore, deadline);
    return note_if_taken(semaphore,
                         take(semaphore, (struct limit){deadline, CLOCK_REALTIME}, CALL_SITE()));
}

#ifdef HAS_CLOCK_LOCKS

EXPORTED int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline)
{
    if (!is_valid_deadline(clock, deadline))
        return next()->sem_clockwait(semaphore, clock, deadline);
    return note_if_taken(semaphore, take(semaphore, (struct limit){deadline, clock}, CALL_SITE()));
}

#endif

EXPORTED int sem_post(sem_t *semaphore)
{
    struct taking *taking = find_held(semaphore);

    if (taking) {
        if (is_awaited(semaphore))
            RECORDER.releasing(semaphore, CALL_SITE(), taker_in(taking, semaphore, CALLER_FRAME()));
        taking->lock = NULL;
        if (has_note(semaphore))
            STORE(note_of(semaphore)->serves_as_lock, true);
    }
    note_holder(semaphore, 0);
    return next()->sem_post(semaphore);
}

EXPORTED int sem_init(sem_t *semaphore, int is_shared, unsigned value)
{
    const int result = next()->sem_init(semaphore, is_shared, value);

    forget(semaphore);
    note_first_value(semaphore, value);
    just_made = own_thread() == *WATCHER.process ? NULL : semaphore;
    if (value == 0)
        return spk_watch_destroy(semaphore, result);
    return spk_watch_init(semaphore, is_shared ? PTHREAD_PROCESS_SHARED : PTHREAD_PROCESS_PRIVATE,
                          result, CALL_SITE());
}

EXPORTED int sem_destroy(sem_t *semaphore)
{
    forget(semaphore);
    return spk_watch_destroy(semaphore, next()->sem_destroy(semaphore));
}

/* libc maps it out of sight, so its name stands for its memory. */
EXPORTED sem_t *sem_open(const char *name, int flags, ...)
{
    va_list rest;

    va_start(rest, flags);
    const mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    const unsigned value = flags & O_CREAT ? va_arg(rest, unsigned) : 1;
    va_end(rest);

    sem_t *semaphore = next()->sem_open(name, flags, mode, value);
    if (semaphore != SEM_FAILED) {
        note_first_value(semaphore, value);
        WATCHER.mapped((uintptr_t)semaphore, sizeof *semaphore,
                       hash_of_text(1, name + (*name == '/')));
    }
    return semaphore;
}
