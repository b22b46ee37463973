/* Opens a core file, of the kernel or of gdb, as a target. */
#ifndef SPK_COMMAND_CORE_H
#define SPK_COMMAND_CORE_H

#include "target.h"

struct core_thread {
    pid_t id;
    struct user_regs_struct registers;
};

struct core {
    pid_t process;
    char name[17];
    const char *program; /* or "" */
    bool is_forked;      /* it has not started a program of its own */
    struct core_thread *threads;
    size_t thread_count; /* at least 1 */
};

/* Fails, with the reason, on anything but a whole core file of this CPU. */
struct core open_core(struct target *target, const char *path);

#endif
