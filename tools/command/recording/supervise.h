/* Starts the program, passes signals on, and waits until all its descendants have ended. */
#ifndef SPK_COMMAND_SUPERVISE_H
#define SPK_COMMAND_SUPERVISE_H

#include "share.h"

struct outcome {
    pid_t process; /* 0 if the program could not be started */
    int status;    /* as a shell gives it */
    bool left_some_running;
};

/*
 * Calls `on_start` once the program runs. By then the signals that would end the command are
 * blocked, and they stay so, so that the report gets written.
 */
struct outcome supervise(char **program, const struct share *share,
                         void (*on_start)(pid_t process, void *context), void *context);

#endif
