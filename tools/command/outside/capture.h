/* Copies the stack of a living thread, so that the program cannot tell. */
#ifndef SPK_COMMAND_CAPTURE_H
#define SPK_COMMAND_CAPTURE_H

#include "target.h"

/* Without stopping it. Fails unless the thread stays asleep in `call` meanwhile. */
bool capture_sleeper(struct capture *capture, const struct space *space, pid_t task,
                     const struct system_call *call);

/* Memory to be read while a thread is stopped. */
struct glimpse {
    uint64_t address;
    void *bytes;
    size_t size;
};

/*
 * Stops the thread for as long as the copies take. It must be running, or in a call that survives a
 * stop. Fails, with errno set, if it cannot be traced or has not stopped after `patience`
 * nanoseconds. `glimpse` may be NULL.
 */
bool capture_stopped(struct capture *capture, const struct space *space, pid_t task,
                     const struct glimpse *glimpse, uint64_t patience);

#endif
