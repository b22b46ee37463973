/* A schedule as text: the number of cells, then each move's kind, thread and any choice. */
#ifndef SCHEDULES_REPLAY_H
#define SCHEDULES_REPLAY_H

#include "search.h"

void schedule_print(const struct schedule *schedule);
bool schedule_parse(struct schedule *schedule, const char *text);

/* Follows the schedule and tells each move. Returns false if it meets one that cannot be made. */
bool replay(const struct schedule *schedule);

#endif
