/* The awkward parts of posting to threads, on the simulated AIX and HP-UX. */
#include "cases.h"
#include "os/post.h"
#include "sleeper.h"
#include "systems/kernel.h"

#include <limits.h>
#include <setjmp.h>
#include <string.h>

TEST(stale_posts_do_not_end_a_wait)
{
    CHECK(kernel_post(kernel_self()));
    CHECK(kernel_post(kernel_self()));
    CHECK_EQUAL(spk_os_wait(new_queue(false), 0, false, spk_os_now() + MS(1)), OS_EXPIRED);
}

TEST(failed_wait_is_reported_and_frees_its_slot)
{
    const struct os_queue queue = new_queue(false);

    POST(kernel->refuses_waits, 1);
    for (int i = 0; i < 10; i++)
        CHECK_EQUAL(spk_os_wait(queue, 0, false, NEVER), OS_REFUSED);
    POST(kernel->refuses_waits, 0);
    check_next_woken(start_sleeper(queue));
}

static void use_up_the_post(void)
{
    uint64_t endless = UINT64_MAX;
    CHECK_EQUAL(kernel_wait(&endless), KERNEL_POSTED);
}

TEST(sleeper_whose_post_is_used_up_just_before_it_sleeps_still_wakes)
{
    kernel->awkward = 0;
    kernel->endless_from = UINT_MAX;
    on_arrival = use_up_the_post;
    check_next_woken(start_sleeper(new_queue(false)));
}

static sigjmp_buf escape;
static long escaper;

static void jump_out(int number)
{
    siglongjmp(escape, number);
}

static void *sleep_until_signalled(void *sleeper)
{
    POST(escaper, kernel_self());
    return sigsetjmp(escape, 1) ? NULL : run_sleeper(sleeper);
}

TEST(wake_passes_over_a_dead_sleeper_and_frees_its_slot)
{
    const struct os_queue queue = new_queue(false);

    if (SANITIZED)
        skip("sanitizers defer signals that arrive in a raw system call");
    handle_signal(SIGUSR1, jump_out);
    for (int i = 1; i <= 10; i++) {
        const pthread_t doomed = start_sleeper_with(sleep_until_signalled, queue, false)->thread;
        CHECK_EQUAL(pthread_kill(doomed, SIGUSR1), 0);
        join_thread(doomed);
        AWAIT(kill((pid_t)PEEK(escaper), 0) != 0);

        const int before = PEEK(kernel->posts_to_the_dead);
        check_next_woken(start_sleeper(queue));
        CHECK(PEEK(kernel->posts_to_the_dead) > before);
    }
}

static void *publish_name(void *name)
{
    POST(*(uintptr_t *)name, (uintptr_t)spk_post_self());
    pause();
    return NULL;
}

TEST(thread_of_another_user_is_not_taken_for_dead)
{
    if (strcmp(BACK_END, "aix") != 0)
        skip("only AIX refuses posts between users");
    uintptr_t *name = shared_memory(sizeof *name);
    const pid_t other = start_process(publish_name, name);

    kernel->other_processes_are_other_users = 1;
    AWAIT(PEEK(*name));
    CHECK(spk_post(*name));
    CHECK_EQUAL(kernel->refused_posts, 1);
    kill_process(other);
    CHECK(!spk_post(*name));
}

static struct sleeper nested;
static int in_handler;

static void wait_in_handler(int number)
{
    (void)number;
    POST(in_handler, 1);
    run_sleeper(&nested);
}

TEST(handler_can_wait_while_its_thread_waits)
{
    if (SANITIZED)
        skip("sanitizers defer signals that arrive in a raw system call");
    /* The signal may land just before the outer sleep, which then has to end by itself. */
    POST(kernel->endless_from, UINT_MAX);
    nested.queue = new_queue(false);
    handle_signal(SIGUSR1, wait_in_handler);
    struct sleeper *outer = start_sleeper(new_queue(false));

    CHECK_EQUAL(pthread_kill(outer->thread, SIGUSR1), 0);
    AWAIT(PEEK(in_handler));
    spk_os_wake(outer->queue, false);
    sleep_ns(MS(5));
    CHECK(!PEEK(nested.finished));
    AWAIT((spk_os_wake(nested.queue, false), PEEK(nested.finished)));
    check_ends(outer, OS_WOKEN);
}

static struct os_queue stormed;

static void use_queue_in_handler(int number)
{
    const int saved_errno = errno;
    (void)number;
    spk_os_wake(stormed, false);
    CHECK(spk_os_wait(stormed, 0, false, 0) != OS_CHANGED);
    POST(in_handler, PEEK(in_handler) + 1);
    errno = saved_errno;
}

static void *use_queue_until_changed(void *unused)
{
    while (spk_os_wait(stormed, 0, false, 0) != OS_CHANGED)
        spk_os_wake(stormed, false);
    return unused;
}

TEST(handler_can_interrupt_the_queue_anywhere)
{
    stormed = new_queue(false);
    handle_signal(SIGUSR1, use_queue_in_handler);
    const pthread_t victim = start_thread(use_queue_until_changed, NULL);

    for (const uint64_t end = now_ns() + MS(150); now_ns() < end;) {
        const int before = PEEK(in_handler);
        CHECK_EQUAL(pthread_kill(victim, SIGUSR1), 0);
        AWAIT(PEEK(in_handler) > before);
    }
    POST(*(uint32_t *)stormed.word, 1);
    join_thread(victim);

    /* No slot was left locked or full. */
    const struct os_queue queue = new_queue(false);
    struct sleeper *line[SLOTS];
    for (size_t i = 0; i < SLOTS; i++)
        line[i] = start_sleeper(queue);
    for (size_t i = 0; i < SLOTS; i++)
        check_next_woken(line[i]);
}
