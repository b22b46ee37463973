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

static void check_nesting(const struct role *outer, const struct role *inner)
{
    for (unsigned sharing = 0; sharing <= SPINPARK_SHARED; sharing++) {
        spinpark_rwlock_t *lock = enter_as(&outer[0], new_rwlock(sharing));
        struct visitor *writer = park_visitor(WRITER, lock);

        CHECK_EQUAL(inner[0].lock_for(lock, 0), 0);
        leave_as(&inner[0], lock);
        make_way(&outer[0], lock, writer);
    }
}

static void check_every_pair(const struct role *first, const struct role *second)
{
    const struct role *copies[] = {roles, first, second};

    for (size_t i = 0; i < COUNT_OF(copies) * COUNT_OF(copies); i++) {
        check_exclusion(copies[i / COUNT_OF(copies)], copies[i % COUNT_OF(copies)]);
        check_nesting(copies[i / COUNT_OF(copies)], copies[i % COUNT_OF(copies)]);
    }
}

TEST(rwlock_excludes_across_copies_of_the_library)
{
    check_every_pair(roles_in(dlopen(fixture("PLUGIN_STATIC"), RTLD_NOW)),
                     roles_in(dlopen(fixture("PLUGIN_LINKED"), RTLD_NOW)));
}

TEST(rwlock_excludes_across_link_namespaces)
{
#if defined(__GLIBC__) && !defined(FULLY_STATIC)
    check_every_pair(roles_in(dlmopen(LM_ID_NEWLM, fixture("PLUGIN_STATIC"), RTLD_NOW)),
                     roles_in(dlmopen(LM_ID_NEWLM, fixture("PLUGIN_LINKED"), RTLD_NOW)));
#else
    skip("only a dynamic program on glibc has namespaces");
#endif
}

static struct turnstile *turnstile;

static void (*early_handler)(void);

static void run_early_handler(void)
{
    if (early_handler)
        early_handler();
}

static void (*early_handler_in_parent)(void);

static void run_early_handler_in_parent(void)
{
    if (early_handler_in_parent)
        early_handler_in_parent();
}

/* Ahead of the library's, as that of a library that starts sooner is. */
static void register_early_handler(void)
{
    CHECK_EQUAL(pthread_atfork(NULL, run_early_handler_in_parent, run_early_handler), 0);
}

__attribute__((section(".preinit_array"),
               used)) static void (*const at_start)(void) = register_early_handler;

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

TEST(waiter_that_an_earlier_fork_handler_starts_is_not_forgotten)
{
    turnstile = new_turnstile(0);
    early_handler = start_worker_in_child;
    join_process(start_process(add_another_and_pass, NULL));
}

static spinpark_t mutex = SPINPARK_INIT;
static spinpark_cond_t cond = SPINPARK_COND_INIT;
static int is_waiting;

static void *wait_for_ever(void *unused)
{
    for (spinpark_lock(&mutex);; spinpark_cond_wait(&cond, &mutex))
        POST(is_waiting, 1);
    return unused;
}

static void broadcast_and_destroy(void)
{
    CHECK_EQUAL(spinpark_cond_broadcast(&cond), 0);
    (void)spinpark_cond_destroy(&cond);
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void start_waiting_for_ever(void)
{
    CHECK_EQUAL(pthread_detach(start_thread(wait_for_ever, NULL)), 0);
    AWAIT(PEEK(is_waiting));
    spinpark_lock(&mutex);
}

TEST(child_ends_though_an_earlier_fork_handler_destroys_an_inherited_condition)
{
    start_waiting_for_ever();
    early_handler = broadcast_and_destroy;
    join_process(start_process(do_nothing, NULL));
}

static int generation;

static void *destroy_in_sixteenth_generation(void *unused)
{
    if (++generation < 16)
        join_process(start_process(destroy_in_sixteenth_generation, NULL));
    else
        broadcast_and_destroy();
    return unused;
}

TEST(child_ends_though_nothing_shows_that_its_condition_is_inherited)
{
    if (THREAD_SANITIZED)
        skip("the checker has a thread of its own");
    start_waiting_for_ever();
    join_process(start_process(destroy_in_sixteenth_generation, NULL));
#if defined(SYS_fork) && !SANITIZED
    const pid_t child = (pid_t)syscall(SYS_fork); /* runs no handlers */
    if (child == 0) {
        broadcast_and_destroy();
        _Exit(0);
    }
    join_process(child);
#endif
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

static void wait_unsignalled(void)
{
    take(&mutex);
    CHECK_EQUAL(spinpark_cond_wait_for(&cond, &mutex, MS(20)), ETIMEDOUT);
    release(&mutex);
}

TEST(fork_under_way_ends_no_wait_in_the_parent)
{
    early_handler_in_parent = wait_unsignalled;
    join_process(start_process(do_nothing, NULL));
}
