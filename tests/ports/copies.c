/* Two copies of the library on a back end where they cannot find each other. */
#include "cases.h"
#include "turnstile.h"
#include "visitor.h"

#include <dlfcn.h>

static struct {
    int (*wait)(spinpark_cond_t *cond, spinpark_t *lock);
    int (*signal)(spinpark_cond_t *cond);
    int (*broadcast)(spinpark_cond_t *cond);
    int (*destroy)(spinpark_cond_t *cond);
    int (*tryrdlock)(spinpark_rwlock_t *lock);
} other;

static void load_other_copy(void)
{
    if (!getenv("OTHER_COPY"))
        skip("OTHER_COPY is not set");
    CHECK_EQUAL(unsetenv("SPINPARK_RESCUE_AFTER"), 0);
    set("SPINPARK_RESCUE_AFTER", "100ms");
    void *handle = dlopen(getenv("OTHER_COPY"), RTLD_NOW);

    CHECK(handle);
    *(void **)&other.wait = dlsym(handle, "spinpark_cond_wait");
    *(void **)&other.signal = dlsym(handle, "spinpark_cond_signal");
    *(void **)&other.broadcast = dlsym(handle, "spinpark_cond_broadcast");
    *(void **)&other.destroy = dlsym(handle, "spinpark_cond_destroy");
    *(void **)&other.tryrdlock = dlsym(handle, "spinpark_rwlock_tryrdlock");
    CHECK(other.wait != spinpark_cond_wait);
}

static struct turnstile *add_sleeper_through_each(struct turnstile *turnstile)
{
    turnstile->wait = spinpark_cond_wait;
    add_passengers(turnstile, IN_THREAD, 1);
    turnstile->wait = other.wait;
    add_passengers(turnstile, IN_THREAD, 1);
    let_sleep_deepen();
    return turnstile;
}

static void check_both_copies_serve(void)
{
    load_other_copy();
    for (int through_other = 0; through_other <= 1; through_other++) {
        struct turnstile *turnstile = add_sleeper_through_each(new_turnstile(0));

        for (int passed = 1; passed <= 2; passed++) {
            issue_tickets(turnstile, 1, through_other ? other.signal : spinpark_cond_signal);
            AWAIT(PEEK(turnstile->passed) == passed);
        }
        add_sleeper_through_each(turnstile);
        issue_tickets(turnstile, 2, through_other ? other.broadcast : spinpark_cond_broadcast);
        CHECK_EQUAL((through_other ? other.destroy : spinpark_cond_destroy)(turnstile->cond), 0);
        memset(turnstile->cond, 0xff, sizeof *turnstile->cond);
        finish_passengers(turnstile);
    }
}

static int generations = 17;

static void *check_every_generation(void *unused)
{
    const pid_t child = generations-- ? start_process(check_every_generation, NULL) : 0;

    check_both_copies_serve();
    if (child)
        join_process(child);
    return unused;
}

TEST(condition_works_through_a_copy_loaded_after_any_number_of_forks)
{
    check_every_generation(NULL);
}

TEST(condition_works_through_a_copy_loaded_before_any_number_of_forks)
{
    load_other_copy();
    check_every_generation(NULL);
}

TEST(try_through_another_copy_does_not_take_a_sleeping_writer_for_dead)
{
    load_other_copy();
    spinpark_rwlock_t *lock = enter_as(READER, new_rwlock(0));
    struct visitor *writer = park_visitor(WRITER, lock);

    for (int i = 0; i < 30; i++, sleep_ns(MS(10)))
        CHECK_EQUAL(other.tryrdlock(lock), EBUSY);
    make_way(READER, lock, writer);
}
