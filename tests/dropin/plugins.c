/* A host that knows nothing of spinpark loads and unloads a plugin that links it. */
#include "cases.h"
#include "libc_spin.h"
#include "plugin.h"
#include "program.h"
#include "timing.h"

static void *do_nothing(void *unused)
{
    return unused;
}

/* The thread outlives the plugin, so any destructor left on it would run unmapped code. */
static void *load_use_and_unload(void *path)
{
    void *handle = dlopen(path, RTLD_NOW);
    if (!handle)
        check_failed(__FILE__, __LINE__, dlerror());
    ((const struct plugin *)symbol_in(handle, "plugin"))->contend();
    CHECK_EQUAL(dlclose(handle), 0);
    return NULL;
}

static void check_reloading(const char *path)
{
    for (int i = 0; i < 40; i++)
        join_thread(start_thread(load_use_and_unload, (void *)path));
    /* And so would a fork handler. */
    join_process(start_process(do_nothing, NULL));
}

TEST(plugin_that_links_the_shared_library_can_be_reloaded)
{
    check_reloading(fixture("PLUGIN_LINKED"));
}

TEST(plugin_that_contains_the_static_library_can_be_reloaded)
{
    check_reloading(fixture("PLUGIN_STATIC"));
}

#ifdef __GLIBC__
#include <link.h>

static int call_in(void *handle, const char *name, spinpark_rwlock_t *lock)
{
    int (*function)(spinpark_rwlock_t *);
    void *const symbol = symbol_in(handle, name);

    memcpy(&function, &symbol, sizeof function);
    return function(lock);
}

static spinpark_rwlock_t nested_lock;

static void *write_through(void *handle)
{
    CHECK_EQUAL(call_in(handle, "spinpark_rwlock_wrlock", &nested_lock), 0);
    CHECK_EQUAL(call_in(handle, "spinpark_rwlock_wrunlock", &nested_lock), 0);
    return NULL;
}

static bool writer_is_waiting(void *handle)
{
    return call_in(handle, "spinpark_rwlock_tryrdlock", &nested_lock) != 0 ||
           call_in(handle, "spinpark_rwlock_rdunlock", &nested_lock) != 0;
}
#endif

TEST(rwlock_excludes_through_a_copy_that_a_later_one_cannot_see)
{
#ifdef __GLIBC__
    static spinpark_rwlock_t lock = SPINPARK_RWLOCK_INIT;

    if (SANITIZED)
        skip("a sanitizer cannot be loaded twice");

    void *hidden = dlmopen(LM_ID_NEWLM, fixture("PLUGIN_LINKED"), RTLD_NOW);
    CHECK(hidden);
    /* As before glibc 2.35, which lists no namespace but the first. */
    for (const ElfW(Dyn) *entry = _DYNAMIC; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_DEBUG)
            ((struct r_debug *)entry->d_un.d_ptr)->r_version = 1;

    void *later = dlopen(fixture("PLUGIN_LINKED"), RTLD_NOW);
    for (int i = 0; i < 4; i++)
        CHECK_EQUAL(
            call_in(later, i < 2 ? "spinpark_rwlock_rdlock" : "spinpark_rwlock_rdunlock", &lock),
            0);
    CHECK_EQUAL(call_in(hidden, "spinpark_rwlock_rdlock", &lock), 0);
    CHECK_EQUAL(call_in(later, "spinpark_rwlock_trywrlock", &lock), EBUSY);
#else
    skip("only glibc has namespaces");
#endif
}

TEST(second_read_lock_is_granted_through_a_copy_with_a_table_of_its_own)
{
#ifdef __GLIBC__
    if (SANITIZED)
        skip("a sanitizer cannot be loaded twice");

    void *outer = dlmopen(LM_ID_NEWLM, fixture("PLUGIN_LINKED"), RTLD_NOW);
    void *inner = dlmopen(LM_ID_NEWLM, fixture("PLUGIN_LINKED"), RTLD_NOW);
    void *const symbols[] = {symbol_in(outer, "spinpark_rwlock_init"),
                             symbol_in(inner, "spinpark_rwlock_rdlock_for")};
    int (*init)(spinpark_rwlock_t *, unsigned);
    int (*rdlock_for)(spinpark_rwlock_t *, uint64_t);

    memcpy(&init, &symbols[0], sizeof init);
    memcpy(&rdlock_for, &symbols[1], sizeof rdlock_for);
    for (unsigned sharing = 0; sharing <= SPINPARK_SHARED; sharing++) {
        CHECK_EQUAL(init(&nested_lock, sharing), 0);
        CHECK_EQUAL(call_in(outer, "spinpark_rwlock_rdlock", &nested_lock), 0);
        const pthread_t writer = start_thread(write_through, outer);
        AWAIT(writer_is_waiting(outer));
        CHECK_EQUAL(rdlock_for(&nested_lock, 0), 0);
        CHECK_EQUAL(call_in(inner, "spinpark_rwlock_rdunlock", &nested_lock), 0);
        CHECK_EQUAL(call_in(outer, "spinpark_rwlock_rdunlock", &nested_lock), 0);
        join_thread(writer);
    }
#else
    skip("only glibc has namespaces");
#endif
}
