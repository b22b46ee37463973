#include "kernel.h"

#include "arch.h"
#include "base/arithmetic.h"
#include "check.h"
#include "machine.h"
#include "memory.h"
#include "os/copies.h"
#include "os/os.h"
#include "scheduler.h"

uint64_t sleeps;

struct sleeper {
    struct sleeper *next, *previous;
    struct thread *thread; /* NULL once it is woken */
    uint64_t ticket;
};

/* A ring for the front and one for the rest. */
struct futex {
    const volatile uint32_t *word;
    struct sleeper front, rest;
};

/* A run has one lock, so there are two futexes at most: its word, and its overflow queue. */
static struct futex *futex_at(const volatile uint32_t *word)
{
    static struct futex futexes[2];
    struct futex *futex = &futexes[futexes[0].word && futexes[0].word != word];

    if (!futex->word)
        *futex = (struct futex){word,
                                {&futex->front, &futex->front, NULL, NEVER},
                                {&futex->rest, &futex->rest, NULL, NEVER}};
    CHECK(futex->word == word);
    return futex;
}

static void enter_futex(void)
{
    compute(SYSTEM_CALL_COST);
    arch_exchange_release(shared_line(KERNEL_LINE), 0);
    catch_up();
}

static void unlink_sleeper(struct sleeper *sleeper)
{
    sleeper->previous->next = sleeper->next;
    sleeper->next->previous = sleeper->previous;
    sleeper->thread = NULL;
}

static void go_to_sleep(uint64_t deadline)
{
    sleeps++;
    sleep_until(time_after(deadline, TIMER_SLACK));
}

enum os_wait_result spk_os_wait(struct os_queue queue, uint32_t expected, bool at_front,
                                uint64_t deadline)
{
    enter_futex();
    if (arch_load(queue.word) != expected)
        return OS_CHANGED;

    struct futex *futex = futex_at(queue.word);
    struct sleeper *ring = at_front ? &futex->front : &futex->rest;
    struct sleeper me = {ring, ring->previous, self, sleeps};
    ring->previous->next = &me;
    ring->previous = &me;
    go_to_sleep(deadline);
    if (!me.thread)
        return OS_WOKEN;
    unlink_sleeper(&me);
    return OS_EXPIRED;
}

bool spk_os_wake(struct os_queue queue, bool front_first)
{
    const struct futex *futex = futex_at(queue.word);

    enter_futex();
    const bool from_front = front_first ? futex->front.next != &futex->front
                                        : futex->front.next->ticket < futex->rest.next->ticket;
    struct sleeper *sleeper = from_front ? futex->front.next : futex->rest.next;
    if (!sleeper->thread)
        return false;
    if (sleeper->thread->asleep)
        rouse(sleeper->thread);
    unlink_sleeper(sleeper);
    compute(WAKER_COST);
    return true;
}

/* Only a writer that waits for readers gets here, and there is one at a time. */
bool spk_os_wake_all(struct os_queue queue)
{
    return spk_os_wake(queue, false);
}

bool spk_os_sees_all_sleepers(struct os_queue queue)
{
    (void)queue;
    return true;
}

void spk_os_sleep(uint64_t nanoseconds)
{
    compute(SYSTEM_CALL_COST);
    catch_up();
    go_to_sleep(self->now + nanoseconds);
}

void spk_os_yield(void)
{
    compute(SYSTEM_CALL_COST);
    catch_up();
    yield_cpu();
}

uint64_t spk_os_now(void)
{
    if (!self)
        return 0;
    compute(CLOCK_COST);
    return self->now;
}

bool spk_os_joins_copies(void)
{
    return true;
}

bool spk_os_visit_copies(copy_visitor *visit)
{
    (void)visit;
    return true;
}

unsigned spk_os_cpu(void)
{
    return self->cpu;
}

unsigned spk_os_cpus(void)
{
    return the_machine()->cores * the_machine()->ways;
}

uint64_t spk_os_thread_id(void)
{
    return self ? self->id + 1 : 0;
}

uint32_t spk_os_process_id(void)
{
    return 0;
}

bool spk_os_thread_may_live(uint64_t thread_id)
{
    (void)thread_id;
    return true;
}

bool spk_os_is_set_id(void)
{
    return false;
}

void spk_os_after_fork(void)
{
}

const char *spk_os_name(void)
{
    return "model";
}
