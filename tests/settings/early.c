/* Calls that come before the library's own start: defaults work, and the program's choices last. */
#include "check.h"
#include "spinpark.h"

#include <string.h>

static void before_every_constructor(void)
{
    spinpark_t lock = SPINPARK_INIT;
    char value[32];

    CHECK(spinpark_lock(&lock) == 0 && spinpark_unlock(&lock) == 0);
    CHECK(spinpark_get("ADAPT", value, sizeof value) == 0 && *value);
    CHECK_EQUAL(spinpark_set("FAIR_AFTER", "3ms"), 0);
}

__attribute__((section(".preinit_array"),
               used)) static void (*const early)(void) = before_every_constructor;

/* Runs with SPINPARK_FAIR_AFTER=9ms and SPINPARK_SPIN_MAX=9us. */
int main(void)
{
    char value[32];
#ifndef __GLIBC__
    skip("only glibc runs .preinit_array");
#endif
    CHECK(spinpark_get("FAIR_AFTER", value, sizeof value) == 0 && strcmp(value, "3ms") == 0);
    CHECK(spinpark_get("SPIN_MAX", value, sizeof value) == 0 && strcmp(value, "9us") == 0);
    return 0;
}
