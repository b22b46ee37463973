/* What each main thread does to its workers. */
#include "soak.h"

#ifdef SUBJECT_PRELOADED
#include "libc_spin.h"
#endif

static struct process *process;

static uint32_t choose(uint32_t bound)
{
    return draw(&process->main.random, bound);
}

/* ---- Signals, whose handler takes a lock of its own ---- */

static struct guarded handler_lock;
static unsigned handler_turns;

static void lock_in_handler(int number)
{
    (void)number;
    take(&handler_lock.lock);
    handler_lock.count++;
    release(&handler_lock.lock);
    __sync_fetch_and_add(&handler_turns, 1);
}

static void send_signals(void)
{
    for (uint32_t left = 1 + choose(16); left > 0; left--)
        (void)pthread_kill(process->threads[choose(THREADS)], SIGUSR1); /* it may have ended */
}

/* ---- Forks ---- */

static void *carry_on_in_child(void *held)
{
    alarm(HANG_SECONDS);
    release(held);
    take(held);
    release(held);
    check_idle(held);
    return NULL;
}

static void fork_while_holding(void)
{
    subject_t *lock = &private_locks[choose(LOCKS)].lock;
    take(lock);
    const pid_t child = start_process(carry_on_in_child, (void *)lock);
    release(lock);
    join_process(child);
}

/* ---- Settings ---- */

static void change_a_setting(void)
{
    /* NULL is the default, where the soak should spend most of its time. */
    static const char *const choices[][2] = {
        {"SPINPARK_SPIN_MAX", "0"},     {"SPINPARK_ADAPT", "off"},
        {"SPINPARK_SPINNERS", "1"},     {"SPINPARK_FAIR_AFTER", "100us"},
        {"SPINPARK_PARK", "sleep"},     {"SPINPARK_FAIR_AFTER", "never"},
        {"SPINPARK_MEMBARRIER", "off"},
    };
    const char *const *choice = choices[choose(COUNT_OF(choices))];
    set(choice[0], choose(4) == 0 ? choice[1] : NULL);
}

/* ---- Victims: killed at any instruction outside the critical section, in unlock too ---- */

static void *take_turns_until_killed(void *guarded)
{
    for (;;) {
        take(&((struct guarded *)guarded)->lock);
        count_turn(&process->victim, guarded);
        release(&((struct guarded *)guarded)->lock);
    }
    return NULL;
}

static void *run_victim_process(void *guarded)
{
    alarm(HANG_SECONDS);
    return take_turns_until_killed(guarded);
}

static void kill_a_process(void)
{
    struct guarded *guarded = &epoch->shared_locks[choose(LOCKS)];
    const pid_t victim = start_process(run_victim_process, guarded);

    sleep_ns(US(choose(1000)));
    take(&guarded->lock);
    kill_process(victim);
    release(&guarded->lock);
}

static int victim_is_ready;

static void *run_victim_thread(void *guarded)
{
    POST(victim_is_ready, 1);
    return take_turns_until_killed(guarded);
}

static void kill_a_thread(void)
{
    if (SANITIZED)
        return; /* they cannot follow a thread that ends in a handler */
    struct guarded *guarded = &private_locks[choose(LOCKS)];

    victim_is_ready = 0;
    const pthread_t victim = start_thread(run_victim_thread, guarded);
    AWAIT(PEEK(victim_is_ready));
    take(&guarded->lock);
    CHECK_EQUAL(pthread_kill(victim, SIGUSR2), 0);
    join_thread(victim);
    release(&guarded->lock);
}

/* ---- libc's own code on the word ---- */

static void lock_through_libc(void)
{
#if defined(SUBJECT_PRELOADED) && !THREAD_SANITIZED
    struct guarded *guarded = &(choose(2) ? epoch->shared_locks : private_locks)[choose(LOCKS)];
    CHECK_EQUAL(LIBC(pthread_spin_lock)(&guarded->lock), 0);
    count_turn(&process->main, guarded);
    sleep_ns(US(choose(100)));
    CHECK_EQUAL(LIBC(pthread_spin_unlock)(&guarded->lock), 0);
#endif
}

void prepare_mischief(void)
{
    CHECK_EQUAL(SUBJECT(init)(&handler_lock.lock, SUBJECT_PRIVATE), 0);
    handle_signal(SIGUSR1, lock_in_handler);
    handle_signal(SIGUSR2, exit_thread);
}

void make_mischief(struct process *own)
{
    static void (*const harmless[])(void) = {send_signals, send_signals, fork_while_holding,
                                             change_a_setting};
    static void (*const needing_rescue[])(void) = {kill_a_process, kill_a_thread,
                                                   lock_through_libc};
    process = own;
    process->mischiefs++;
    if (HAS_PRIMITIVES && choose(5) == 0)
        disturb_primitives(&process->main);
    else if (epoch->rescue && choose(4) == 0)
        needing_rescue[choose(COUNT_OF(needing_rescue))]();
    else
        harmless[choose(COUNT_OF(harmless))]();
}

void check_mischief(void)
{
    CHECK_EQUAL(handler_lock.count, PEEK(handler_turns));
}
