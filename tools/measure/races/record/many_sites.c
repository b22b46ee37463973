/* Prints the microseconds that it takes to record a wait, with 200,000 call sites on one lock. */
#include "diag/report_interface.h"
#include "timing.h"

#include <dlfcn.h>

#define SITES  200000
#define PASSES 2

int main(void)
{
    static char lock;
    static char sites[SITES];
    const struct report_interface *recorder = dlsym(RTLD_DEFAULT, REPORT_SYMBOL);
    const uint64_t start = now_ns();

    CHECK(recorder && getenv(RECORDING_VARIABLE));
    for (int i = 0; i < PASSES * SITES; i++) {
        struct observation observation;
        recorder->wait_begins(&observation, &lock, KIND_LIBC_MUTEX, &sites[i % SITES]);
        recorder->releasing(&lock, &sites[i % SITES], NO_TAKER);
        recorder->wait_ends(&observation, true, 0, 0, 0);
    }
    printf("%.2f\n", (double)(now_ns() - start) / (PASSES * SITES) / 1000);
    return 0;
}
