/* Stands in for the sampler on a CPU or a libc that it does not know. */
#include "sampler.h"

#include "../common.h"
#include "runners.h"

#include <stdlib.h>

void allow_stopping_runners(void)
{
}

struct sampler *new_sampler(pid_t process)
{
    fail("process %d is not a running `spinpark record`, and sampling it takes x86-64 and glibc",
         (int)process);
}

/* Nothing can call the rest. */

void restart_sampler(struct sampler *sampler)
{
    (void)sampler, abort();
}

uint64_t next_sample_at(const struct sampler *sampler)
{
    (void)sampler, abort();
}

bool take_sample(struct sampler *sampler)
{
    (void)sampler, abort();
}

json_t *report_samples(struct sampler *sampler)
{
    (void)sampler, abort();
}
