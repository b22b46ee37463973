/* The loader drops LD_PRELOAD for a set-ID program, so these link the library or the preload. */
#include "cases.h"
#include "program.h"
#include "subject.h"

#include <sys/auxv.h>

static bool parks_in_the_kernel(void)
{
    char mode[16];
    CHECK_EQUAL(SPINPARK(get)("SPINPARK_PARK", mode, sizeof mode), 0);
    return strcmp(mode, "kernel") == 0;
}

TEST(ordinary_program_obeys_the_environment)
{
    CHECK_EQUAL(setenv("SPINPARK_PARK", "never", 1), 0);
    if (!is_restarted())
        restart(__func__);
    CHECK(!parks_in_the_kernel());
}

TEST(set_user_id_program_ignores_the_environment)
{
    if (is_restarted()) {
        CHECK(getauxval(AT_SECURE));
        CHECK(parks_in_the_kernel());
        check_idle(new_lock(SUBJECT_PRIVATE));
        return;
    }
    CHECK_EQUAL(setenv("SPINPARK_PARK", "never", 1), 0);
    CHECK_EQUAL(setenv("SPINPARK_STRICT", "on", 1), 0);
    CHECK_EQUAL(setenv("SPINPARK_SPIN_MAX", "nonsense", 1), 0);

    /* These are the ids with which a set-user-ID file would start, and need no such file. */
    if (geteuid() != 0 || setreuid(65534, 0) != 0)
        skip("changing user needs root");
    restart(__func__);
}
