/* What condition waits and reader-writer waits ask of the kernel, and its every wrong answer. */
#include "cases.h"
#include "sandbox.h"
#include "turnstile.h"
#include "visitor.h"

#define FUTEX_COMMAND        127
#define FUTEX_WAIT_BITSET    9
#define FUTEX_CLOCK_REALTIME 256

static bool sleeps_on_a_futex(int file, unsigned long *operation, unsigned long *timeout)
{
    char text[256] = "";
    unsigned long fields[5];
    char *rest = text;

    if (pread(file, text, sizeof text - 1, 0) <= 0)
        skip("/proc does not show a process's system call");
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = strtoul(rest, &rest, 0);
    *operation = fields[2];
    *timeout = fields[4];
    return fields[0] == SYS_futex && (*operation & FUTEX_COMMAND) == FUTEX_WAIT_BITSET;
}

static void check_timer_is_monotonic(pid_t sleeper)
{
    char path[64];
    unsigned long operation;
    unsigned long timeout;

    (void)snprintf(path, sizeof path, "/proc/%d/syscall", (int)sleeper);
    const int file = open(path, O_RDONLY);
    AWAIT(sleeps_on_a_futex(file, &operation, &timeout));
    CHECK(timeout != 0 && !(operation & FUTEX_CLOCK_REALTIME));
}

static int wait_for_an_hour(spinpark_cond_t *cond, spinpark_t *lock)
{
    return spinpark_cond_wait_for(cond, lock, MS(3600000));
}

/* No test may set the machine's clock, so this looks at which clock the kernel was told to use. */
TEST(setting_the_wall_clock_back_cannot_move_a_timed_wait)
{
    struct turnstile *turnstile = new_turnstile(SPINPARK_SHARED);

    turnstile->wait = wait_for_an_hour;
    check_timer_is_monotonic(add_passengers(turnstile, IN_PROCESS, 1)->passengers[0].process);
    issue_tickets(turnstile, 1, spinpark_cond_signal);
    finish_passengers(turnstile);
    for (const struct conflict *each = conflicts; each->holder; each++) {
        spinpark_rwlock_t *lock = enter_as(each->holder, new_rwlock(SPINPARK_SHARED));
        struct visitor *visitor = start_visitor(each->waiter, lock, MS(3600000), IN_PROCESS);
        check_timer_is_monotonic(visitor->process);
        make_way(each->holder, lock, visitor);
    }
}

static void *wait_with_futex_failing(void *error)
{
    sandbox(SYS_futex, SANDBOX_FAIL(*(const int *)error), SANDBOX_ALLOW);
    struct turnstile *turnstile = add_passengers(new_turnstile(SPINPARK_SHARED), IN_PROCESS, 2);
    const uint64_t deadline = now_ns() + MS(5);

    take(&turnstile->lock);
    while (spinpark_cond_wait_until(turnstile->cond, &turnstile->lock, deadline) == 0)
        CHECK_EQUAL(spinpark_is_locked(&turnstile->lock), 1);
    CHECK(now_ns() >= deadline);
    turnstile->is_inside = 1;
    CHECK_EQUAL(spinpark_cond_broadcast(turnstile->cond), 0);
    sleep_ns(MS(5));
    turnstile->is_inside = 0;
    release(&turnstile->lock);
    issue_tickets(turnstile, 2, spinpark_cond_broadcast);
    finish_passengers(turnstile);

    for (const struct conflict *each = conflicts; each->holder; each++) {
        spinpark_rwlock_t *lock = enter_as(each->holder, new_rwlock(SPINPARK_SHARED));
        struct visitor *visitor = start_visitor(each->waiter, lock, UNTIMED, IN_PROCESS);
        const uint64_t started = now_ns();
        CHECK_EQUAL(each->waiter->lock_for(lock, MS(5)), ETIMEDOUT);
        CHECK(now_ns() - started >= MS(5));
        make_way(each->holder, lock, visitor);
    }
    return NULL;
}

TEST(waiter_returns_only_as_the_owner_whatever_futex_returns)
{
    static const int errors[] = {0, EINTR, EAGAIN, ETIMEDOUT, ENOSYS, EPERM, EINVAL, EFAULT};

    for (size_t i = 0; i < COUNT_OF(errors); i++)
        join_process(start_process(wait_with_futex_failing, (void *)&errors[i]));
}
