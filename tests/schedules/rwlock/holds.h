/* What the rules see of a reader-writer lock. Each of these is for memory_inspect(). */
#ifndef SCHEDULES_HOLDS_H
#define SCHEDULES_HOLDS_H

unsigned holds_in_count(const void *lock);
unsigned holds_in_slots(const void *lock);
unsigned writer_is_draining(const void *lock);

#endif
