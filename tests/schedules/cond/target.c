/* spinpark_cond_t, as the monitor of monitor.h uses it. */
#include "native.c" /* NOLINT(bugprone-suspicious-include): for its layout */

#include "check.h"
#include "monitor.h"
#include "setup.h"
#include "waiting.h"

struct monitor {
    word_t mutex;
    struct cond cond;
    volatile uint32_t tokens;
};

static spinpark_cond_t *cond_of(void *object)
{
    return (spinpark_cond_t *)&((struct monitor *)object)->cond;
}

static void add_tokens(void *object, uint32_t tokens)
{
    arch_store(&((struct monitor *)object)->tokens, monitor_tokens(object) + tokens);
}

/* ---- Without the mutex ---- */

static int signal_one(void *object)
{
    return spinpark_cond_signal(cond_of(object));
}

static int signal_all(void *object)
{
    return spinpark_cond_broadcast(cond_of(object));
}

static int destroy(void *object)
{
    return spinpark_cond_destroy(cond_of(object));
}

/* ---- Each of these returns with the mutex ---- */

static int take_until(void *object, uint64_t deadline)
{
    (void)spinpark_lock(object);
    while (!monitor_tokens(object)) {
        const int result = deadline == NEVER
                               ? spinpark_cond_wait(cond_of(object), object)
                               : spinpark_cond_wait_until(cond_of(object), object, deadline);
        if (result != 0)
            return result;
    }
    if (monitor_tokens(object) < PLENTY)
        add_tokens(object, UINT32_MAX);
    return 0;
}

static int take(void *object)
{
    return take_until(object, NEVER);
}

/* It leaves any token behind if it times out, so it must not have used up a signal. */
static int take_in_time(void *object)
{
    return take_until(object, CLOCK_DEADLINE);
}

static int give(void *object)
{
    (void)spinpark_lock(object);
    add_tokens(object, 1);
    return 0;
}

static int give_plenty(void *object)
{
    (void)spinpark_lock(object);
    add_tokens(object, PLENTY);
    return 0;
}

static int give_and_signal(void *object)
{
    (void)give(object);
    return signal_one(object);
}

static int give_and_broadcast(void *object)
{
    (void)give_plenty(object);
    return signal_all(object);
}

static int broadcast_and_destroy(void *object)
{
    (void)give_and_broadcast(object);
    return destroy(object);
}

/* Its wait comes after its signal, so it has no right to that. */
static int signal_and_wait(void *object)
{
    (void)give_and_signal(object);
    return spinpark_cond_wait(cond_of(object), object);
}

static int signal_and_wait_in_time(void *object)
{
    (void)give_and_signal(object);
    return spinpark_cond_wait_until(cond_of(object), object, CLOCK_DEADLINE);
}

/* It wants no token, so it passes on any signal that it is told of. */
static int relay(void *object)
{
    (void)spinpark_lock(object);
    (void)spinpark_cond_wait(cond_of(object), object);
    return signal_one(object);
}

static int unlock(void *object)
{
    return spinpark_unlock(object);
}

const unsigned target_kinds = NATIVE;
const struct protocol *const target_protocol = &cond_protocol;
const struct action target_actions[] = {
    {'W', WAITS | TAKES_TOKEN, take, unlock},
    {'D', WAITS | TAKES_TOKEN | TIMED, take_in_time, unlock},
    {'O', WAITS, relay, unlock},
    {'P', WAITS, signal_and_wait, unlock},
    {'Q', WAITS | TIMED, signal_and_wait_in_time, unlock},
    {'I', 0, give_and_signal, unlock},
    {'G', 0, give, unlock},
    {'S', 0, signal_one, NULL},
    {'B', 0, give_and_broadcast, unlock},
    {'M', 0, give_plenty, unlock},
    {'A', 0, signal_all, NULL},
    {'Y', DESTROYS, broadcast_and_destroy, unlock},
    {'X', DESTROYS, destroy, NULL},
    {0, 0, NULL, NULL},
};

void target_init(void *object, enum lock_kind kind)
{
    const unsigned flags = kind == SHARED ? SPINPARK_SHARED : 0;

    CHECK_EQUAL(spinpark_init(object, flags), 0);
    CHECK_EQUAL(spinpark_cond_init(cond_of(object), flags), 0);
    if (scenario.options & FORKED) {
        spk_common->forks = scenario.options & UNSEEN ? GENERATIONS : 1;
        spk_common->ancestors = 1;
        cell_init(&((struct monitor *)object)->cond.sequence, COND_SPINNING, false);
        cell_init(&((struct monitor *)object)->cond.waiters, COND_UNCLAIMED, false);
    }
}

bool monitor_is_cond(unsigned offset)
{
    return offset - offsetof(struct monitor, cond) < sizeof(struct cond);
}

unsigned monitor_tokens(const void *object)
{
    return arch_load(&((const struct monitor *)object)->tokens);
}

unsigned monitor_waiters(const void *object)
{
    const struct cond *cond = &((const struct monitor *)object)->cond;
    const uint32_t waiters = arch_load(&cond->waiters.bits);

    if (is_inherited(waiters, arch_load(&cond->sequence.bits)))
        return 0;
    return present_of(waiters) - (scenario.options & UNSEEN ? 1 : 0);
}
