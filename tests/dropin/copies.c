/* This program has the static library in it, and each plugin brings another copy. */
#include "cases.h"
#include "libc_spin.h"
#include "plugin.h"
#include "program.h"
#include "turnstile.h"
#include "visitor.h"

/* Later holds overlap the first, so they are kept outside the lock. */
#define HOLDS 3

static const struct role *roles_in(void *handle)
{
    if (!handle)
        check_failed(__FILE__, __LINE__, dlerror());
    return ((const struct plugin *)symbol_in(handle, "plugin"))->roles;
}

static void check_exclusion(const struct role *readers, const struct role *others)
{
    spinpark_rwlock_t *lock = new_rwlock(0);

    for (int i = 0; i < HOLDS; i++)
        enter_as(&readers[0], lock);
    for (int i = 0; i < HOLDS; i++) {
        CHECK_EQUAL(others[1].trylock(lock), EBUSY);
        CHECK_EQUAL(others[1].lock_for(lock, 0), ETIMEDOUT);
        leave_as(&others[0], lock);
    }
    leave_as(&others[1], enter_as(&others[1], lock));
    check_rwlock_idle(lock);
}

static void check_every_pair(const struct role *first, const struct role *second)
{
    const struct role *copies[] = {roles, first, second};

    for (size_t i = 0; i < COUNT_OF(copies) * COUNT_OF(copies); i++)
        check_exclusion(copies[i / COUNT_OF(copies)], copies[i % COUNT_OF(copies)]);
}

TEST(rwlock_excludes_across_copies_of_the_library)
{
    check_every_pair(roles_in(dlopen(fixture("PLUGIN_STATIC"), RTLD_NOW)),
                     roles_in(dlopen(fixture("PLUGIN_LINKED"), RTLD_NOW)));
}

TEST(rwlock_excludes_across_link_namespaces)
{
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 35
    check_every_pair(roles_in(dlmopen(LM_ID_NEWLM, fixture("PLUGIN_STATIC"), RTLD_NOW)),
                     roles_in(dlmopen(LM_ID_NEWLM, fixture("PLUGIN_LINKED"), RTLD_NOW)));
#else
    skip("only glibc 2.35 and later list their namespaces");
#endif
}

static struct turnstile *turnstile;

static void start_worker_in_child(void)
{
    add_passengers(turnstile, IN_THREAD, 1);
    let_sleep_deepen();
}

static void *add_another_and_pass(void *unused)
{
    issue_tickets(add_passengers(turnstile, IN_THREAD, 1), 1, spinpark_cond_signal);
    AWAIT(PEEK(turnstile->passed) == 1);
    issue_tickets(turnstile, 1, spinpark_cond_signal);
    finish_passengers(turnstile);
    return unused;
}

/* The program's fork handler runs after that of its own copy, and before the plugin's. */
TEST(waiter_that_a_fork_handler_starts_is_not_forgotten_by_a_later_copy)
{
    turnstile = new_turnstile(0);
    CHECK_EQUAL(pthread_atfork(NULL, NULL, start_worker_in_child), 0);
    (void)roles_in(dlopen(fixture("PLUGIN_LINKED"), RTLD_NOW));
    join_process(start_process(add_another_and_pass, NULL));
}

TEST(read_locks_outlive_the_plugin_that_took_them)
{
    void *handle = dlopen(fixture("PLUGIN_STATIC"), RTLD_NOW);
    spinpark_rwlock_t *lock = new_rwlock(0);

    for (int i = 0; i < HOLDS; i++)
        enter_as(roles_in(handle), lock);
    CHECK_EQUAL(dlclose(handle), 0);
    for (int i = 0; i < HOLDS; i++) {
        CHECK_EQUAL(spinpark_rwlock_trywrlock(lock), EBUSY);
        leave_as(READER, lock);
    }
    check_rwlock_idle(lock);
}
