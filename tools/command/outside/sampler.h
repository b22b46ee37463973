/* Samples the waits of a process that was not started under `record`. */
#ifndef SPK_COMMAND_SAMPLER_H
#define SPK_COMMAND_SAMPLER_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Fails, with the cause and the cure, if the process cannot be looked into. */
struct sampler *new_sampler(pid_t process);

/* Forgets all samples. The next one stands for the time from now. */
void restart_sampler(struct sampler *sampler);

/* When the next sample is due, on the clock of spk_os_now(). */
uint64_t next_sample_at(const struct sampler *sampler);

/* Returns false once the process has ended. */
bool take_sample(struct sampler *sampler);

json_t *report_samples(struct sampler *sampler);

#endif
