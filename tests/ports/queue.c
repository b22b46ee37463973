/* The wait queue on each back end, with a table of only four slots. */
#include "cases.h"
#include "sleeper.h"

#include <string.h>

int sleepers_arrived;
void (*on_arrival)(void);
static uint64_t latest_first_wait;
static struct sleeper *outruns_post;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for --wrap */
bool __real_spk_post_wait(uint64_t self, const volatile uint32_t *cell, uint32_t value,
                          uint64_t ns);

bool __wrap_spk_post_wait(uint64_t self, const volatile uint32_t *cell, uint32_t value, uint64_t ns)
{
    static __thread bool counted;
    if (!counted) {
        counted = true;
        latest_first_wait = ns;
        __atomic_add_fetch(&sleepers_arrived, 1, __ATOMIC_RELEASE);
        if (on_arrival)
            on_arrival();
    }
    return __real_spk_post_wait(self, cell, value, ns);
}

bool __real_spk_post(uint64_t thread);

bool __wrap_spk_post(uint64_t thread)
{
    if (!outruns_post)
        return __real_spk_post(thread);
    (void)__real_spk_post(thread); /* as a stale one would */
    check_ends(outruns_post, OS_WOKEN);
    return false;
}
/* NOLINTEND(bugprone-reserved-identifier) */

TEST(system_answers_for_itself)
{
    CHECK(strcmp(spk_os_name(), BACK_END) == 0);
    CHECK_EQUAL(spk_os_cpus(), sysconf(_SC_NPROCESSORS_ONLN));
    CHECK(!spk_os_is_set_id());
}

TEST(wait_returns_at_once_on_a_changed_word)
{
    CHECK_EQUAL(spk_os_wait(new_queue(false), 1, false, NEVER), OS_CHANGED);
}

TEST(wait_expires_no_sooner_than_its_deadline_and_frees_its_slot)
{
    for (unsigned i = 0; i < 4 * SLOTS; i++) {
        const uint64_t deadline = spk_os_now() + US(100) * i;
        CHECK_EQUAL(spk_os_wait(new_queue(i % 2), 0, false, deadline), OS_EXPIRED);
        CHECK(spk_os_now() >= deadline);
    }
}

TEST(longest_sleeper_is_woken_first_whatever_its_slot)
{
    const struct os_queue queue = new_queue(false);
    enum {
        SLEEPERS = 3 * SLOTS
    };
    struct sleeper *line[SLEEPERS];

    for (size_t i = 0; i < SLEEPERS + 2; i++) {
        if (i < SLEEPERS)
            line[i] = start_sleeper(queue);
        if (i >= 2)
            check_next_woken(line[i - 2]);
    }
}

/* On the POSIX back end, so many later sleepers also share its condition variable with it. */
TEST(neither_signals_nor_other_wake_ups_cost_a_sleeper_its_place)
{
    const struct os_queue queue = new_queue(false);

    handle_signal(SIGUSR1, ignore_signal);
    struct sleeper *first = start_sleeper(queue);
    struct sleeper *second = start_sleeper(queue);
    for (int i = 0; i < 300; i++) {
        CHECK_EQUAL(pthread_kill(first->thread, SIGUSR1), 0);
        check_next_woken(start_sleeper(new_queue(false)));
    }
    check_next_woken(first);
    check_next_woken(second);
}

TEST(front_is_preferred_only_when_asked_for)
{
    const struct os_queue queue = new_queue(false);
    struct sleeper *first = start_sleeper(queue);
    struct sleeper *second = start_sleeper(queue);
    struct sleeper *front = start_sleeper_with(run_sleeper, queue, true);

    check_next_woken(first);
    spk_os_wake(queue, true);
    check_ends(front, OS_WOKEN);
    spk_os_wake(queue, true);
    check_ends(second, OS_WOKEN);
}

TEST(wake_passes_over_sleepers_on_other_words)
{
    for (int shared = 0; shared <= 1; shared++) {
        struct sleeper *other = start_sleeper(new_queue(shared));
        check_next_woken(start_sleeper(new_queue(shared)));
        check_next_woken(other);
    }
}

TEST(wake_finds_a_sleeper_on_another_mapping)
{
    const int file = shared_file(sizeof(uint32_t));
    const struct os_queue here = {.word = map_shared(sizeof(uint32_t), file), .shared = true};
    const struct os_queue there = {.word = map_shared(sizeof(uint32_t), file), .shared = true};
    struct sleeper *sleeper = start_sleeper(here);

    spk_os_wake(there, false);
    check_ends(sleeper, OS_WOKEN);
}

TEST(wake_does_not_touch_the_word)
{
    const struct os_queue queue = new_queue(true);
    struct sleeper *bystander = start_sleeper(new_queue(false));

    CHECK_EQUAL(munmap((void *)queue.word, sizeof *queue.word), 0);
    spk_os_wake(queue, true);
    check_next_woken(bystander);
}

/* Told otherwise, a signaller would go on using a condition that the sleeper may have freed. */
TEST(sleeper_that_wakes_and_exits_before_its_post_counts_as_woken)
{
    for (int wakes_all = 0; wakes_all <= 1; wakes_all++) {
        struct os_queue queue = new_queue(false);

        queue.is_unchained = true;
        outruns_post = start_sleeper(queue);
        CHECK(wakes_all ? spk_os_wake_all(queue) : spk_os_wake(queue, false));
    }
}

/* As a wake-up, or the sleeper would go to the back each time that it looks. */
TEST(every_sleeper_on_a_shared_word_notices_a_change_unwoken)
{
    const struct os_queue queue = new_queue(true);
    struct sleeper *lookout = start_sleeper(queue);
    struct sleeper *other = start_sleeper(queue);

    POST(*(uint32_t *)queue.word, 1);
    check_ends(lookout, OS_WOKEN);
    check_ends(other, OS_WOKEN);
}

static int may_go_on;
static __thread bool has_lingered;

static void linger(void)
{
    AWAIT(PEEK(may_go_on));
    has_lingered = true;
}

static void *sleep_briefly(void *sleeper)
{
    while (!has_lingered)
        (void)spk_os_wait(((struct sleeper *)sleeper)->queue, 0, false, spk_os_now() + MS(1));
    return NULL;
}

TEST(brief_sleeper_is_not_left_to_look_out_for_others)
{
    const struct os_queue queue = new_queue(true);

    on_arrival = linger;
    const pthread_t brief = start_sleeper_with(sleep_briefly, queue, false)->thread;
    struct sleeper *other = start_sleeper(queue);
    CHECK(latest_first_wait <= MS(4));
    POST(may_go_on, 1);
    join_thread(brief);
    check_next_woken(other);
}

TEST(full_table_refuses_and_loses_nobody)
{
    const struct os_queue queue = new_queue(false);
    struct sleeper *line[SLOTS];

    for (size_t i = 0; i < SLOTS; i++)
        line[i] = start_sleeper(queue);
    CHECK_EQUAL(spk_os_wait(queue, 0, false, NEVER), OS_REFUSED);
    for (size_t i = 0; i < SLOTS; i++)
        check_next_woken(line[i]);
}

static void *sleep_and_wake_in_child(void *queue)
{
    spk_os_after_fork();
    check_next_woken(start_sleeper(*(struct os_queue *)queue));
    return NULL;
}

TEST(forked_child_forgets_the_parents_sleepers)
{
    struct os_queue queue = new_queue(false);
    struct sleeper *parents = start_sleeper(queue);

    if (SANITIZED || getenv("MESON_EXE_WRAPPER"))
        skip("a forked child of a threaded program cannot start threads here");
    join_process(start_process(sleep_and_wake_in_child, &queue));
    check_next_woken(parents);
}

static void *wait_with_cancellation_pending(void *sleeper)
{
    CHECK_EQUAL(pthread_cancel(pthread_self()), 0);
    spk_os_sleep(US(10));
    return run_sleeper(sleeper);
}

TEST(neither_wait_nor_sleep_is_a_cancellation_point)
{
    check_next_woken(start_sleeper_with(wait_with_cancellation_pending, new_queue(false), false));
}
