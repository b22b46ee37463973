#include "clock.h"

#include "base/arithmetic.h"

#include <dlfcn.h>
#include <time.h>

typedef int clock_reader(clockid_t clock, struct timespec *time);

static clock_reader *read_clock = clock_gettime;

void spk_clock_start(void)
{
    /* Where time_t has been widened, the function of this name takes the old structure. */
    void *libc = sizeof(time_t) == sizeof(long) ? dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD) : NULL;
    void *own = libc ? dlsym(libc, "clock_gettime") : NULL;

    if (own)
        read_clock = (clock_reader *)(uintptr_t)own;
}

uint64_t spk_clock_now(void)
{
    struct timespec time;
    (void)read_clock(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}
