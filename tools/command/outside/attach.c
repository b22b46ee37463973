#include "attach.h"

#include "../common.h"
#include "base/arithmetic.h"
#include "os/os.h"
#include "tasks.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define YAMA "/proc/sys/kernel/yama/ptrace_scope"

/* Another spinpark traces a thread for a moment only. */
#define LOOKS_FOR_TRACER 20

static int yama_scope(void)
{
    FILE *file = fopen(YAMA, "re");
    const int digit = file ? fgetc(file) : '0';

    if (file)
        (void)fclose(file);
    return digit - '0';
}

/* The files in /proc of a process that is not dumpable belong to root. */
static bool is_dumpable(pid_t task, uid_t user)
{
    char *path = formatted("/proc/%d/mem", (int)task);
    struct stat file;
    const bool is_own = stat(path, &file) != 0 || file.st_uid == user;

    free(path);
    return is_own;
}

char *explain_refusal(pid_t task, int error)
{
    struct task_status status;
    struct task_status tracer = {0};

    if (!read_task_status(task, &status) || has_exited(&status))
        return formatted("it has exited");
    if (status.tracer) {
        (void)read_task_status(status.tracer, &tracer);
        return formatted("a debugger or tracer, %s (%d), is attached to it. Detach that first, or "
                         "have it write a core file",
                         tracer.name, (int)status.tracer);
    }
    if (error == ESRCH || error == ENOENT)
        return formatted("it has no memory of its own: it is exiting, or is part of the kernel");
    if (error != EPERM && error != EACCES && error != ENOSYS)
        return formatted("%s", strerror(error));
    if (yama_scope() == 3)
        return formatted("Yama forbids all tracing until the next boot (kernel.yama.ptrace_scope "
                         "is 3). A core file can still be read");
    if (geteuid() != 0 && status.user != geteuid())
        return formatted("it belongs to another user (%u). Run spinpark with sudo",
                         (unsigned)status.user);
    if (geteuid() != 0 && status.group != getegid())
        return formatted("it runs in another group (%u). Run spinpark in that group, or with sudo",
                         (unsigned)status.group);
    if (geteuid() != 0 && !is_dumpable(task, status.user))
        return formatted("it is set-ID, has changed its user, or has made itself undumpable. Run "
                         "spinpark with sudo");
    if (geteuid() != 0 && yama_scope() > 0)
        return formatted("Yama restricts tracing. Run spinpark with sudo, or allow it with `sysctl "
                         "kernel.yama.ptrace_scope=0`");
    return formatted("tracing it is not permitted, as in a container without CAP_SYS_PTRACE. Run "
                     "spinpark as root on the host, or start the container with "
                     "--cap-add=SYS_PTRACE");
}

static bool is_being_debugged(pid_t task)
{
    struct task_status status;

    for (int look = 0; look < LOOKS_FOR_TRACER; look++) {
        if (!read_task_status(task, &status) || !status.tracer)
            return false;
        spk_os_sleep(10 * MILLISECOND);
    }
    return true;
}

char *attach(struct target *target, pid_t process)
{
    const pid_t living = living_task(process);
    const pid_t task = living ? living : process;
    struct system_call call;

    *target = (struct target){.space.memory = -1};
    if (!open_space(&target->space, task) || !read_task_call(task, &call))
        return explain_refusal(task, errno);
    if (target->space.mapping_count == 0)
        return explain_refusal(task, ESRCH);
    if (is_being_debugged(task))
        return explain_refusal(task, EPERM);
    prepare_target(target);
    if (target->space.mappings[target->space.mapping_count - 1].end <= UINT32_MAX)
        return formatted("it is a 32-bit program, and spinpark reads only 64-bit ones");
    return NULL;
}

char *program_of(const struct target *target)
{
    char *path = formatted("/proc/%d/exe", (int)target->space.task);
    char program[PATH_MAX];
    const ssize_t length = readlink(path, program, sizeof program);

    free(path);
    return formatted("%.*s", length > 0 ? (int)length : 0, program);
}
