/* A host that knows nothing of spinpark loads and unloads a plugin that links it. */
#include "cases.h"
#include "libc_spin.h"
#include "plugin.h"
#include "program.h"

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
