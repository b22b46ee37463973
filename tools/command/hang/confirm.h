/*
 * The second look. A survey sees each thread at a different moment, so a busy program can show a
 * cycle, or a dead holder, that never was.
 */
#ifndef SPK_COMMAND_CONFIRM_H
#define SPK_COMMAND_CONFIRM_H

#include "locks.h"

/* That these threads all wait as the survey saw, for locks that still have the same holders. */
struct claim {
    struct thread **waiters;
    size_t count;
    bool is_confirmed;

    /* For confirm() itself. */
    bool is_refuted;
    uint64_t first_proved_at;
    uint64_t first_mark;     /* of the first waiter, at that time */
    uint64_t time_of_others; /* on a CPU, by then */
};

/* Confirms those that were true all at one instant, and are so again a fifth of a second later. */
void confirm(struct claim *const *claims, size_t count);

#endif
