/* Code that arrives by dlopen(), bound through the preload or past it. */
#include "cases.h"
#include "mutexes.h"

int plugin_lock(pthread_mutex_t *mutex);

static void share_with_plugin(int binding)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    void *plugin = dlopen(getenv("PLUGIN"), RTLD_NOW | binding);

    CHECK(plugin);
    CHECK_EQUAL(FUNCTION_IN(plugin, plugin_lock)(&mutex), 0);
    struct taker *guest = start_sleeper(&mutex, FUNCTION_IN(plugin, plugin_lock));
    unlock(&mutex);
    CHECK_EQUAL(finish_taker(guest), 0);
    CHECK_EQUAL(dlclose(plugin), 0);
    check_unused(&mutex);
}

TEST(a_plugin_shares_a_mutex_however_it_binds)
{
    share_with_plugin(RTLD_DEEPBIND);
    CHECK(!is_preloaded() || counters().contended == 0);
    share_with_plugin(RTLD_LOCAL);
    CHECK(!is_preloaded() || counters().contended == 1);
}

TEST(the_library_itself_may_be_loaded_late_and_closed)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    lock(&mutex);
    struct taker *earlier = start_sleeper(&mutex, pthread_mutex_lock);
    void *library = dlopen(getenv("MUTEX_LIBRARY"), RTLD_NOW);
    CHECK(library);
    struct taker *later = start_sleeper(&mutex, FUNCTION_IN(library, pthread_mutex_lock));
    CHECK_EQUAL(dlclose(library), 0);
    unlock(&mutex);
    CHECK_EQUAL(finish_taker(earlier), 0);
    CHECK_EQUAL(finish_taker(later), 0);
}
