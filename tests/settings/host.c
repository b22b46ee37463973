/*
 * A program that is not linked with spinpark. `host LIBRARY [deep]` loads it as a plugin would be,
 * prints its SPIN_MAX, unloads it and forks.
 */
#include "spinpark.h"
#include "tasks.h"

#include <dlfcn.h>

#ifndef RTLD_DEEPBIND
#define RTLD_DEEPBIND 0
#endif

static void *do_nothing(void *unused)
{
    return unused;
}

int main(int argc, char **argv)
{
    char value[32];
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL | (argc > 2 ? RTLD_DEEPBIND : 0));
    CHECK(library);
    __typeof__(&spinpark_get) get = __extension__(__typeof__(get)) dlsym(library, "spinpark_get");

    CHECK(get && get("SPIN_MAX", value, sizeof value) == 0);
    CHECK_EQUAL(dlclose(library), 0);
    join_process(start_process(do_nothing, NULL));
    puts(value);
    return 0;
}
