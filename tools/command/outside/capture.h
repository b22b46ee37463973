/* Copies the stack of a living thread, and disturbs it as little as the system allows. */
#ifndef SPK_COMMAND_CAPTURE_H
#define SPK_COMMAND_CAPTURE_H

#include "target.h"

/* Without stopping it. Fails unless the thread stays asleep in `call` meanwhile. */
bool capture_sleeper(struct capture *capture, const struct space *space, pid_t task,
                     const struct system_call *call);

/* Memory to be read along with the stack. */
struct glimpse {
    uint64_t address;
    void *bytes;
    size_t size;
};

/*
 * For a thread that is running. Fails if it falls asleep first, gets no CPU within `patience`
 * nanoseconds, or may neither be probed (probe.h) nor stopped. `glimpse` may be NULL.
 */
bool capture_runner(struct capture *capture, const struct space *space, pid_t task,
                    const struct glimpse *glimpse, uint64_t patience);

/* For the registers of a thread that is asleep in a call that survives a stop. */
bool capture_stopped(struct capture *capture, const struct space *space, pid_t task,
                     uint64_t patience);

#endif
