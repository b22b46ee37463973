/* Code that asks for libc's own functions, and shares conditions and reader-writer locks. */
#include "cases.h"
#include "mutexes.h"

#include <gnu/lib-names.h>

extern void *early_plugin;

int plugin_signal(pthread_cond_t *cond);
int plugin_try_to_write(pthread_rwlock_t *lock);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static int is_waiting;

static int (*wait_on)(pthread_cond_t *, pthread_mutex_t *) = pthread_cond_wait;

static void *read_once(void *unused)
{
    CHECK_EQUAL(pthread_rwlock_rdlock(&rwlock), 0);
    CHECK_EQUAL(pthread_rwlock_unlock(&rwlock), 0);
    return unused;
}

/* This leaves the readers in their table. */
static void read_by_turns(void)
{
    for (int round = 0; round < 40; round++)
        join_thread(start_thread(read_once, read_once(NULL)));
}

static void *read_and_wait(void *unused)
{
    (void)read_once(NULL);
    lock(&mutex);
    POST(is_waiting, 1);
    CHECK_EQUAL(wait_on(&cond, &mutex), 0);
    unlock(&mutex);
    return unused;
}

static void share_with(int (*signal_one)(pthread_cond_t *), int (*try_to_write)(pthread_rwlock_t *))
{
    for (int round = 0; round < 80; round++) {
        POST(is_waiting, 0);
        const pthread_t waiter = start_thread(read_and_wait, NULL);
        while (!PEEK(is_waiting))
            (void)sched_yield();
        lock(&mutex);
        CHECK_EQUAL(signal_one(&cond), 0);
        unlock(&mutex);
        join_thread(waiter);
        CHECK_EQUAL(pthread_rwlock_rdlock(&rwlock), 0);
        if (round == 79)
            CHECK_EQUAL(try_to_write(&rwlock), EBUSY);
        CHECK_EQUAL(pthread_rwlock_unlock(&rwlock), 0);
        if (round == 39) {
            CHECK_EQUAL(try_to_write(&rwlock), 0);
            CHECK_EQUAL(pthread_rwlock_unlock(&rwlock), 0);
        }
    }
}

TEST(a_plugin_that_a_constructor_bound_to_libc_shares_objects)
{
    CHECK(early_plugin);
    share_with(FUNCTION_IN(early_plugin, plugin_signal),
               FUNCTION_IN(early_plugin, plugin_try_to_write));
}

TEST(functions_from_libcs_handle_share_objects)
{
    share_with(FUNCTION_IN(libc_handle(), pthread_cond_signal),
               FUNCTION_IN(libc_handle(), pthread_rwlock_trywrlock));
}

/* Nothing shows at load that the program will do this. */
static void *load_beside_second_libc(const char *file, int mode)
{
    void *plugin = FUNCTION_IN(libc_handle(), dlmopen)(LM_ID_NEWLM, file, mode);

    CHECK(plugin);
    return plugin;
}

TEST(a_plugin_with_a_libc_of_its_own_shares_objects_that_were_in_use)
{
    read_by_turns();
    POST(is_waiting, 0);
    const pthread_t waiter = start_thread(read_and_wait, NULL);
    while (!PEEK(is_waiting))
        (void)sched_yield();

    void *plugin = load_beside_second_libc(getenv("PLUGIN"), RTLD_NOW);
    lock(&mutex);
    CHECK_EQUAL(FUNCTION_IN(plugin, plugin_signal)(&cond), 0);
    unlock(&mutex);
    join_thread(waiter);
    CHECK_EQUAL(FUNCTION_IN(plugin, plugin_try_to_write)(&rwlock), 0);
    CHECK_EQUAL(pthread_rwlock_unlock(&rwlock), 0);
    share_with(FUNCTION_IN(plugin, plugin_signal), FUNCTION_IN(plugin, plugin_try_to_write));
    CHECK_EQUAL(dlclose(plugin), 0);

    plugin = load_beside_second_libc(getenv("PLUGIN"), RTLD_LAZY);
    share_with(FUNCTION_IN(plugin, plugin_signal), FUNCTION_IN(plugin, plugin_try_to_write));
}

TEST(a_constructor_beside_a_second_libc_writes_to_a_lock_that_was_in_use)
{
    char address[32];

    read_by_turns();
    (void)snprintf(address, sizeof address, "%p", (void *)&rwlock);
    CHECK_EQUAL(setenv("WRITE_AT_LOAD", address, 1), 0);
    (void)load_beside_second_libc(getenv("PLUGIN"), RTLD_LAZY);
}

TEST(a_second_libc_that_is_found_by_name_shares_a_lock_that_was_in_use)
{
    read_by_turns();

    void *libc = load_beside_second_libc(LIBPTHREAD_SO, RTLD_NOW);
    CHECK_EQUAL(FUNCTION_IN(libc, pthread_rwlock_trywrlock)(&rwlock), 0);
}

#if defined(__x86_64__) && defined(__LP64__)
int old_wait(pthread_cond_t *cond, pthread_mutex_t *mutex);
int old_signal(pthread_cond_t *cond);
int old_try_to_write(pthread_rwlock_t *lock);
__asm__(".symver old_wait,pthread_cond_wait@GLIBC_2.2.5");
__asm__(".symver old_signal,pthread_cond_signal@GLIBC_2.2.5");
__asm__(".symver old_try_to_write,__pthread_rwlock_trywrlock@GLIBC_2.2.5");
#endif

/* Such a condition is only a pointer to one that glibc allocates. */
TEST(the_oldest_versions_keep_their_own_layout)
{
#if defined(__x86_64__) && defined(__LP64__)
    static const char zeroes[sizeof cond];

    wait_on = old_wait;
    share_with(old_signal, old_try_to_write);
    CHECK(memcmp((const char *)&cond + sizeof(void *), zeroes, sizeof cond - sizeof(void *)) == 0);
#else
    skip("the versions are x86-64's");
#endif
}
