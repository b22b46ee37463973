/*
 * Has the kernel copy a running thread's registers and stack at a timer's tick, through
 * perf_event_open(2). Unlike a stop, that ends no system call early.
 */
#ifndef SPK_COMMAND_PROBE_H
#define SPK_COMMAND_PROBE_H

#include "target.h"

struct probe {
    int event;
    struct perf_event_mmap_page *ring;
};

/* Fails where the system forbids it, as Debian does to users and Docker to containers. */
bool begin_probe(struct probe *probe, pid_t task);

/* Fails if the thread has not been on a CPU within `patience` nanoseconds. It may be tried again.
 */
bool read_probe(const struct probe *probe, struct capture *capture, uint64_t patience);

void end_probe(const struct probe *probe);

#endif
