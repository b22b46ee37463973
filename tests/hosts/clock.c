/* The library reads the clock without libc, and must do it as well as libc does. */
#include "cases.h"
#include "sandbox.h"
#include "subject.h"
#include "timing.h"

TEST(the_clock_is_the_kernels_monotonic_one)
{
    for (int i = 0; i < 1000; i++) {
        const uint64_t before = now_ns();
        const uint64_t now = SPINPARK(now)();
        CHECK(before <= now && now <= now_ns());
    }
}

static int status_without_the_system_call(uint64_t (*read_clock)(void))
{
    static const long calls[] = {
#ifdef SYS_clock_gettime32
        SYS_clock_gettime32,
#else
        SYS_clock_gettime,
#endif
#ifdef SYS_clock_gettime64
        SYS_clock_gettime64,
#endif
    };
    const pid_t child = fork_checked();

    if (child == 0) {
        sandbox_calls(calls, COUNT_OF(calls), SANDBOX_KILL, SANDBOX_ALLOW);
        _Exit(read_clock() == 0);
    }
    return await_exit(child);
}

TEST(the_clock_enters_the_kernel_only_where_libcs_does)
{
    if (status_without_the_system_call(now_ns) != 0)
        skip("there are no seccomp filters, or libc's clock makes the system call too");
    CHECK_EQUAL(status_without_the_system_call(SPINPARK(now)), 0);
}
