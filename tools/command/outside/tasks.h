/* What /proc says of a process's threads. Nothing here stops or wakes one. */
#ifndef SPK_COMMAND_TASKS_H
#define SPK_COMMAND_TASKS_H

#include "calls.h"

#include <stddef.h>

/* Each of these fails with errno set. ENOENT and ESRCH mean that the thread has gone. */

/* An array to be freed, or NULL. */
pid_t *list_processes(size_t *count);
pid_t *list_tasks(pid_t process, size_t *count);
int *list_own_descriptors(size_t *count); /* but 0 */

/* Adds, as APPEND() does, the processes that this one thread has started or inherited. */
void add_children(pid_t task, pid_t **children, size_t *count);

struct task_status {
    char name[64];
    char state; /* as ps(1) shows it; R is running or waiting for a CPU */
    pid_t process;
    pid_t parent;
    pid_t tracer;
    pid_t inner_id;    /* in the thread's own PID namespace, which is what its locks record */
    bool is_contained; /* that namespace is not ours */
    bool has_filter;   /* of seccomp */
    uid_t user;
    gid_t group;
    uint64_t switches; /* how often it has left a CPU */
};

bool read_task_status(pid_t task, struct task_status *status);

static inline bool has_exited(const struct task_status *status)
{
    return status->state == 'Z' || status->state == 'X';
}

/* The process that a number names, or whose thread it names. Fails if there is none. */
pid_t find_process(const char *number);

/* Any of its threads, or 0. The first may have exited, and /proc then shows no memory for that. */
pid_t living_task(pid_t process);

/* Whether a thread with this id exists, although /proc does not show it. */
bool is_hidden_task(pid_t task);

/* Whether the two see the same thread ids. */
bool are_in_one_namespace(pid_t task, pid_t other);

/* The kernel's flag for a process that has not started a program of its own. */
#define FORKED_WITHOUT_EXEC 0x40U

bool is_forked_without_exec(pid_t process);

/* Totals in nanoseconds. The kernel adds to the second when the thread next gets a CPU. */
struct task_times {
    uint64_t running;
    uint64_t waiting_for_cpu;
    uint64_t turns; /* how often it has got a CPU */
};

bool read_task_times(pid_t task, struct task_times *times);

/* The next two alone need the permission to trace. */

bool read_task_call(pid_t task, struct system_call *call);

#endif
