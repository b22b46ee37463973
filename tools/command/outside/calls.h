/* The system calls in which a thread can sleep, and what they sleep on. */
#ifndef SPK_COMMAND_CALLS_H
#define SPK_COMMAND_CALLS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define CALL_ARGUMENTS 6

enum {
    CALL_UNKNOWN = -3, /* asleep, in a process that may not be traced */
    CALL_RUNNING = -2, /* on a CPU or waiting for one, so nothing else is known */
    CALL_NONE = -1     /* in a page fault, or stopped in its own code */
};

struct system_call {
    int64_t number;
    uint64_t arguments[CALL_ARGUMENTS];
    uint64_t stack_pointer;
    uint64_t program_counter;
};

/* Such as "read", "a page fault" or "system call 321". To be freed. */
char *call_name(int64_t number);

/* The descriptor that the call works on, or -1. */
int call_descriptor(const struct system_call *call);

/* The address of the path that the call works on, or 0. */
uint64_t call_path(const struct system_call *call);

/* Whether the kernel resumes the call after a stop, so that the program cannot tell. */
bool call_survives_stop(int64_t number);

/* Whether it may then go on as restart_syscall, which a seccomp filter may kill for. */
bool call_may_resume_as_another(const struct system_call *call);

/* Whether a stop makes it fail with EINTR before it has done anything. */
bool call_fails_at_stop(int64_t number);

/* The id, in its own namespace, of the thread that an untimed pthread_join() waits for. Or 0. */
pid_t joined_thread(const struct system_call *call);

/* Whether a call that sends has returned before it sent all, as it does if it must sleep and is
 * interrupted. For a vector, any result may mean that. */
bool call_was_cut_short(const struct system_call *call, int64_t result);

/* A path, a pipe or a socket. To be freed; NULL if it is unknown. */
char *describe_descriptor(pid_t task, int descriptor, bool with_addresses);

#endif
