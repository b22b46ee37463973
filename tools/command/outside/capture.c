#include "capture.h"

#include "base/arithmetic.h"
#include "os/os.h"
#include "probe.h"
#include "runners.h"
#include "tasks.h"

#include <pthread.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* A probe of a thread that is on another CPU takes about this long. */
#define SPIN_FOR_PROBE (60 * MICROSECOND)

static bool may_stop_runners;
static bool has_missed_runner;

struct attempt {
    struct capture *capture;
    const struct space *space;
    pid_t task;
    const struct glimpse *glimpse;
    uint64_t deadline;
    bool is_for_runner;
    bool has_succeeded;
};

static bool read_glimpse(const struct attempt *attempt)
{
    const struct glimpse *glimpse = attempt->glimpse;
    return !glimpse || read_memory(attempt->space, glimpse->address, glimpse->bytes, glimpse->size);
}

/* ---- Without a stop ---- */

bool capture_sleeper(struct capture *capture, const struct space *space, pid_t task,
                     const struct system_call *call)
{
    struct system_call after;

    capture->call = *call;
    capture->has_registers = false;
    copy_stack(capture, space);
    return read_task_call(task, &after) && memcmp(&after, call, sizeof after) == 0;
}

static bool is_running(pid_t task)
{
    struct system_call call;
    return read_task_call(task, &call) && call.number == CALL_RUNNING;
}

/*
 * The kernel takes microseconds to copy the stack, and the thread stands still meanwhile. So a
 * glimpse just before the sample appears is of the same moment. If the thread is waiting for this
 * CPU, the sample wakes this one, which takes the CPU back at once.
 */
static bool await_probe(const struct attempt *attempt, const struct probe *probe)
{
    const uint64_t spin_until = attempt->glimpse ? spk_os_now() + SPIN_FOR_PROBE : 0;

    while (spk_os_now() < spin_until && read_glimpse(attempt))
        if (read_probe(probe, attempt->capture, 0))
            return true;
    do {
        if (read_probe(probe, attempt->capture, MILLISECOND))
            return read_glimpse(attempt);
    } while (spk_os_now() < attempt->deadline && is_running(attempt->task));
    return false;
}

/* ---- With one ---- */

/*
 * The thread may have stopped to receive a signal. WNOWAIT leaves that with the kernel, which then
 * delivers it even if this process is killed.
 */
static bool await_stop(const struct attempt *stop, siginfo_t *event)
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

/* The thread may have gone on to another call since the caller looked. */
static bool is_still_safe_to_stop(const struct attempt *stop)
{
    struct task_status status;
    struct system_call call;

    if (!read_task_status(stop->task, &status) || !read_task_call(stop->task, &call))
        return false;
    if (call.number == CALL_RUNNING)
        return stop->is_for_runner;
    return call_survives_stop(call.number) &&
           !(status.has_filter && call_may_resume_as_another(&call));
}

static bool stop_briefly(const struct attempt *stop)
{
    struct user_regs_struct registers;
    siginfo_t event;

    if (ptrace(PTRACE_SEIZE, stop->task, NULL, NULL) != 0 || !is_still_safe_to_stop(stop) ||
        ptrace(PTRACE_INTERRUPT, stop->task, NULL, NULL) != 0 || !await_stop(stop, &event) ||
        ptrace(PTRACE_GETREGS, stop->task, NULL, &registers) != 0)
        return false;

    const bool is_for_signal = event.si_status >> 8 == 0;
    const bool is_job_stop = !is_for_signal && (event.si_status & 0xff) != SIGTRAP;

    /* A running thread can fall asleep in such a call just before the stop reaches it. */
    if (!is_job_stop && resume_failed_call(&registers))
        (void)ptrace(PTRACE_SETREGS, stop->task, NULL, &registers);
    set_registers(stop->capture, &registers);
    copy_stack(stop->capture, stop->space);

    const bool has_glimpse = read_glimpse(stop);
    (void)ptrace(PTRACE_DETACH, stop->task, NULL,
                 (void *)(uintptr_t)(is_for_signal ? event.si_status : 0));
    return has_glimpse;
}

/* ---- Either ---- */

static void *make_attempt(void *argument)
{
    struct attempt *attempt = argument;
    struct probe probe;

    ask_for_cpu_at_once();
    if (attempt->is_for_runner && begin_probe(&probe, attempt->task)) {
        attempt->has_succeeded = await_probe(attempt, &probe);
        end_probe(&probe);
    } else if (!attempt->is_for_runner || may_stop_runners) {
        attempt->has_succeeded = stop_briefly(attempt);
    } else if (errno != ESRCH) {
        has_missed_runner = true;
    }
    return NULL;
}

/*
 * Only a stopped thread can be let go by a call, but the kernel lets go of any when its tracer
 * ends. So each attempt has a thread of its own.
 */
static bool attempt_in_thread(struct attempt attempt)
{
    pthread_t tracer;
    sigset_t all;
    sigset_t before;

    /* Ctrl-Z must wait, or the thread would stay stopped with this process. */
    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_SETMASK, &all, &before);
    (void)signal(SIGCHLD, SIG_DFL);
    if (pthread_create(&tracer, NULL, make_attempt, &attempt) == 0)
        (void)pthread_join(tracer, NULL);
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    return attempt.has_succeeded;
}

bool capture_runner(struct capture *capture, const struct space *space, pid_t task,
                    const struct glimpse *glimpse, uint64_t patience)
{
    return attempt_in_thread(
        (struct attempt){capture, space, task, glimpse, spk_os_now() + patience, true, false});
}

bool capture_stopped(struct capture *capture, const struct space *space, pid_t task,
                     uint64_t patience)
{
    return attempt_in_thread(
        (struct attempt){capture, space, task, NULL, spk_os_now() + patience, false, false});
}

void allow_stopping_runners(void)
{
    may_stop_runners = true;
}

bool runners_were_missed(void)
{
    return has_missed_runner;
}
