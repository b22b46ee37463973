/* Follows each lock to its holder, and that to what it waits for, until the way ends or loops. */
#ifndef SPK_COMMAND_VERDICT_H
#define SPK_COMMAND_VERDICT_H

#include "confirm.h"

/* The worst first. */
enum verdict {
    VERDICT_DEADLOCK,
    VERDICT_ABANDONED,
    VERDICT_BLOCKED,
    VERDICT_RUNNING,
    VERDICT_UNKNOWN, /* the way ends at a lock whose holder cannot be told */
    VERDICT_NONE
};

struct finding {
    enum verdict verdict;
    struct claim path; /* each of its threads but the first holds what the one before waits for */
    bool is_cycle;
    size_t held_up; /* the threads whose waits for locks lead here */
};

struct findings {
    struct finding **all; /* the worst first */
    size_t count;
};

/* Also sorts the locks by the findings that they lead to, and numbers them. */
struct findings judge(const struct survey *survey, struct locks locks);

#endif
