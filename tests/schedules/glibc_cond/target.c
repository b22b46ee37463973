/* The preloaded pthread_cond_* functions, as the monitor of cond/monitor.h uses them. */
#include "sync/word/glibc_mutex.h"

#include "cond/monitor.h"
#include "glibc/cond.h"
#include "os/linux/policy.h"
#include "preload/libc.h"

#include <errno.h>

#include "foreign.h"

#undef NEXT
#undef GLIBC
#define NEXT(name)  foreign_##name
#define GLIBC(name) foreign_##name

/* A call's stack is copied, and must hold no link to the thread that runs them all. */
#define glibc_cleanup_push(buffer, function, argument) ((void)(buffer))
#define glibc_cleanup_pop(buffer, runs)                ((void)0)
#define pthread_testcancel()                           ((void)0)

#define spk_os_is_real_time() false

/* A third waiter finds no slot. */
#define BUCKET_BITS 1
#define SLOTS       2U

#include "preload/cond_crowd.h"

#ifdef FAULTS
#include "planted.h"
#endif

#include "preload/pthread_cond.c" /* NOLINT(bugprone-suspicious-include): under those macros */

#include "waiting.h"

volatile uint32_t spk_replaceable;

/* The holder that a zeroed mutex names. */
uint64_t spk_os_thread_id(void)
{
    return 0;
}

int spk_mutex_retake(pthread_mutex_t *mutex, const void *call_site)
{
    (void)call_site;
    return foreign_lock(mutex);
}

int spk_mutex_unlock(pthread_mutex_t *mutex)
{
    return foreign_unlock(mutex);
}

struct monitor {
    pthread_mutex_t mutex;
    pthread_cond_t cond;
    volatile uint32_t tokens;
    volatile uint32_t grants; /* how many more waits may end */
};

static void add(volatile uint32_t *cell, uint32_t amount)
{
    arch_store(cell, arch_load(cell) + amount);
}

/* ---- Without the mutex ---- */

static int signal_one(void *object)
{
    return pthread_cond_signal(&((struct monitor *)object)->cond);
}

static int signal_all(void *object)
{
    return pthread_cond_broadcast(&((struct monitor *)object)->cond);
}

static int destroy(void *object)
{
    return pthread_cond_destroy(&((struct monitor *)object)->cond);
}

/* ---- Each of these returns with the mutex ---- */

/* A return without cause is EINTR, which the rules do not allow. */
static int use_grant(struct monitor *self, int result)
{
    if (result != 0 || !arch_load(&self->grants))
        return result ? result : EINTR;
    add(&self->grants, UINT32_MAX);
    return 0;
}

static int wait_here(struct monitor *self)
{
    return use_grant(self, pthread_cond_wait(&self->cond, &self->mutex));
}

static int wait_until_deadline(struct monitor *self)
{
    static const struct timespec latest = {.tv_sec = CLOCK_DEADLINE / SECOND};
    return use_grant(self,
                     pthread_cond_clockwait(&self->cond, &self->mutex, CLOCK_MONOTONIC, &latest));
}

static int wait_in_crowd(struct monitor *self)
{
    struct cond_waiter waiter = {&self->cond, &self->mutex, NULL,
                                 place_of(&cond_table->slots, &self->cond), SLOTS};

    (void)crowd_join(waiter.place);
    return use_grant(self, wait_at_gate(&waiter, NO_LIMIT));
}

static int wait_in_libc(struct monitor *self)
{
    return use_grant(self, foreign_pthread_cond_wait(&self->cond, &self->mutex));
}

static int take(struct monitor *self, unsigned identity, int (*wait)(struct monitor *))
{
    int result = foreign_lock(&self->mutex);

    call_history()->row = identity;
    while (result == 0 && !monitor_tokens(self))
        result = wait(self);
    if (result == 0 && monitor_tokens(self) < PLENTY)
        add(&self->tokens, UINT32_MAX);
    return result;
}

static int take_first(void *object)
{
    return take(object, 1, wait_here);
}

static int take_second(void *object)
{
    return take(object, 2, wait_here);
}

static int take_in_time(void *object)
{
    return take(object, 0, wait_until_deadline);
}

static int take_in_crowd(void *object)
{
    return take(object, 4, wait_in_crowd);
}

static int take_in_libc(void *object)
{
    return take(object, 3, wait_in_libc);
}

/* Runs the clean-up handler at the end of its spin. What it passes on may end another's wait. */
static int be_cancelled(void *object)
{
    struct monitor *self = object;
    struct cond_waiter waiter = {&self->cond, &self->mutex, NULL,
                                 place_of(&cond_table->slots, &self->cond), 0};

    (void)foreign_lock(&self->mutex);
    if (monitor_tokens(self) >= PLENTY)
        return 0;
    waiter.slot = slot_take(waiter.place);
    leave_mutex(&waiter);
    pass_signal_on(&waiter);
    return 0;
}

static int give_some(struct monitor *self, uint32_t tokens, uint32_t grants)
{
    (void)foreign_lock(&self->mutex);
    add(&self->tokens, tokens);
    add(&self->grants, grants);
    return 0;
}

static int give(void *object)
{
    return give_some(object, 1, 1);
}

static int give_plenty(void *object)
{
    return give_some(object, PLENTY, PLENTY);
}

static int give_nothing(void *object)
{
    return give_some(object, 0, 1);
}

static int give_and_signal(void *object)
{
    (void)give(object);
    return signal_one(object);
}

static int broadcast_and_destroy(void *object)
{
    (void)give_plenty(object);
    (void)signal_all(object);
    return destroy(object);
}

static int unlock(void *object)
{
    return foreign_unlock(object);
}

const unsigned target_kinds = PRELOADED;
const struct protocol *const target_protocol = &cond_protocol;
const struct action target_actions[] = {
    {'W', WAITS | TAKES_TOKEN, take_first, unlock},
    {'V', WAITS | TAKES_TOKEN, take_second, unlock},
    {'D', WAITS | TAKES_TOKEN | TIMED, take_in_time, unlock},
    {'F', WAITS | TAKES_TOKEN, take_in_libc, unlock},
    {'O', WAITS | TAKES_TOKEN, take_in_crowd, unlock},
    {'C', WAITS, be_cancelled, unlock},
    {'I', 0, give_and_signal, unlock},
    {'G', 0, give, unlock},
    {'M', 0, give_plenty, unlock},
    {'N', 0, give_nothing, unlock},
    {'S', 0, signal_one, NULL},
    {'A', 0, signal_all, NULL},
    {'Y', DESTROYS, broadcast_and_destroy, unlock},
    {'X', DESTROYS, destroy, NULL},
    {0, 0, NULL, NULL},
};

/* Zeroes are a free mutex and an idle condition. */
void target_init(void *object, enum lock_kind kind)
{
    static struct cond_table the_table;

    (void)object, (void)kind;
    cond_table = &the_table;
    waiters_word = COUNT_WORD;
    spk_replaceable = REPLACE_CONDITION;
}

bool monitor_is_cond(unsigned offset)
{
    return offset - offsetof(struct monitor, cond) < sizeof(pthread_cond_t);
}

unsigned monitor_tokens(const void *object)
{
    return arch_load(&((const struct monitor *)object)->tokens);
}

unsigned monitor_waiters(const void *object)
{
    return glibc_waiters(&((const struct monitor *)object)->cond) / GLIBC_ONE_WAITER;
}
