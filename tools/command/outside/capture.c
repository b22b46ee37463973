#include "capture.h"

#include "base/arithmetic.h"
#include "os/os.h"
#include "tasks.h"

#include <pthread.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

bool capture_sleeper(struct capture *capture, const struct space *space, pid_t task,
                     const struct system_call *call)
{
    struct system_call after;

    capture->call = *call;
    capture->has_registers = false;
    copy_stack(capture, space);
    return read_task_call(task, &after) && memcmp(&after, call, sizeof after) == 0;
}

struct stop {
    struct capture *capture;
    const struct space *space;
    pid_t task;
    const struct glimpse *glimpse;
    uint64_t deadline;
    int error;
};

/*
 * The thread may have stopped to receive a signal. WNOWAIT leaves that with the kernel, which then
 * delivers it even if this process is killed.
 */
static bool await_stop(const struct stop *stop, siginfo_t *event)
{
    sigset_t child;

    (void)sigemptyset(&child);
    (void)sigaddset(&child, SIGCHLD);
    for (;;) {
        event->si_pid = 0;
        if (waitid(P_PID, (id_t)stop->task, event,
                   WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) != 0)
            return false;

        const uint64_t now = spk_os_now();
        errno = event->si_pid ? ESRCH : ETIMEDOUT;
        if (event->si_pid || now >= stop->deadline)
            return event->si_pid && event->si_code == CLD_TRAPPED;
        const uint64_t left = min_u64(stop->deadline - now, SECOND - 1);
        (void)sigtimedwait(&child, NULL, &(struct timespec){0, (long)left});
    }
}

/*
 * A thread stays stopped for as long as its tracer waits for a CPU. Where the tracer may not jump
 * the queue, Linux 6.12 and later at least serve a short time slice sooner.
 */
static void ask_for_cpu_at_once(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t niceness;
        uint32_t priority;
        uint64_t slice, deadline, period;
    } attributes = {.size = sizeof attributes, /* struct sched_attr, which older headers lack */
                    .niceness = getpriority(PRIO_PROCESS, 0),
                    .slice = 100 * MICROSECOND};

    if (pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){1}) != 0)
        (void)syscall(SYS_sched_setattr, 0, &attributes, 0);
}

/*
 * Only a stopped thread can be let go by a call, but the kernel lets go of any when its tracer
 * ends. So each stop has a tracer of its own.
 */
static void *trace_briefly(void *argument)
{
    struct stop *stop = argument;
    struct user_regs_struct registers;
    siginfo_t event;

    ask_for_cpu_at_once();
    if (ptrace(PTRACE_SEIZE, stop->task, NULL, NULL) != 0 ||
        ptrace(PTRACE_INTERRUPT, stop->task, NULL, NULL) != 0 || !await_stop(stop, &event) ||
        ptrace(PTRACE_GETREGS, stop->task, NULL, &registers) != 0) {
        stop->error = errno;
        return NULL;
    }

    const bool is_for_signal = event.si_status >> 8 == 0;
    const bool is_job_stop = !is_for_signal && (event.si_status & 0xff) != SIGTRAP;

    /* A running thread can fall asleep in such a call just before the stop reaches it. */
    if (!is_job_stop && resume_failed_call(&registers))
        (void)ptrace(PTRACE_SETREGS, stop->task, NULL, &registers);
    set_registers(stop->capture, &registers);
    copy_stack(stop->capture, stop->space);
    if (stop->glimpse && !read_memory(stop->space, stop->glimpse->address, stop->glimpse->bytes,
                                      stop->glimpse->size))
        stop->error = EFAULT;
    (void)ptrace(PTRACE_DETACH, stop->task, NULL,
                 (void *)(uintptr_t)(is_for_signal ? event.si_status : 0));
    return NULL;
}

bool capture_stopped(struct capture *capture, const struct space *space, pid_t task,
                     const struct glimpse *glimpse, uint64_t patience)
{
    struct stop stop = {capture, space, task, glimpse, spk_os_now() + patience, 0};
    pthread_t tracer;
    sigset_t all;
    sigset_t before;

    /* Ctrl-Z must wait, or the thread would stay stopped with this process. */
    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_SETMASK, &all, &before);
    (void)signal(SIGCHLD, SIG_DFL);
    const int error = pthread_create(&tracer, NULL, trace_briefly, &stop);
    if (!error)
        (void)pthread_join(tracer, NULL);
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error ? error : stop.error;
    return errno == 0;
}
