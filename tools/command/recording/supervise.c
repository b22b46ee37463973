#include "supervise.h"

#include "../common.h"
#include "../launch.h"
#include "lookout.h"
#include "os/os.h"
#include "profile/format/launches.h"
#include "recorded.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long the remaining processes get to end, once the recording is to stop. */
#define GRACE SECOND

/* timeout(1), for one, sends its signal twice. */
#define SAME_INTERRUPT_WITHIN (200 * MILLISECOND)

#define KILLED_BY(signal_number) (128 + (signal_number))

struct watch {
    struct outcome outcome;
    bool program_has_ended;
    uint64_t interrupted_at; /* 0 until then */
    uint64_t stops_at;
};

static sigset_t watched_signals(void)
{
    static const int numbers[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGPIPE, SIGXFSZ};
    sigset_t signals;

    (void)sigemptyset(&signals);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        (void)sigaddset(&signals, numbers[i]);
    return signals;
}

/* A service manager addresses its sockets and its watchdog to the process that it started. */
static void inherit_service_variables(void)
{
    static const char *const names[] = {"LISTEN_PID", "WATCHDOG_PID"};

    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *value = getenv(names[i]);
        if (value && strtol(value, NULL, 10) == getppid())
            set_variable(names[i], formatted("%d", (int)getpid()));
    }
}

/* The program inherits the signal mask and dispositions that the command did. */
static struct outcome start(char **program, struct recording *recording, const sigset_t *mask)
{
    const sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    int failure[2];
    int status = 0;
    const pid_t process = pipe2(failure, O_CLOEXEC) == 0 ? fork() : -1;

    if (process < 0)
        fail("cannot start %s: %s", *program, strerror(errno));
    if (process == 0) {
        (void)signal(SIGCHLD, on_child);
        (void)sigprocmask(SIG_SETMASK, mask, NULL);
        inherit_service_variables();
        (void)spk_launch_begins(recording, *program, false);
        status = become(program);
        _exit(write(failure[1], &status, sizeof status) > 0 ? status : EXIT_OWN_FAILURE);
    }
    (void)close(failure[1]);
    const bool has_failed = read(failure[0], &status, sizeof status) > 0;
    (void)close(failure[0]);
    return (struct outcome){has_failed ? 0 : process, status, false};
}

/* The other end of a pipeline must see the program close them. */
static void leave_input_and_output(void)
{
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    (void)dup2(nothing, STDIN_FILENO);
    (void)dup2(nothing, STDOUT_FILENO);
    (void)close(nothing);
}

/* The terminal signals its whole foreground group by itself. */
static void pass_to(pid_t process, const struct signalfd_siginfo *signal)
{
    const int number = (int)signal->ssi_signo;
    const bool is_typed = signal->ssi_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);

    if (process > 0 && !(is_typed && getpgid(process) == getpgrp()))
        (void)kill(process, number);
}

/* Only the command reaps them, so none of their ids can have become another process's. */
static void pass_to_orphans(const struct watch *watch, const struct signalfd_siginfo *signal)
{
    char *path = formatted("/proc/self/task/%d/children", (int)getpid());
    FILE *children = fopen(path, "re");

    for (char digits[16]; children && fscanf(children, "%15s", digits) == 1;) {
        const pid_t child = (pid_t)strtol(digits, NULL, 10);
        if (watch->program_has_ended || child != watch->outcome.process)
            pass_to(child, signal);
    }
    if (children)
        (void)fclose(children);
    free(path);
}

static void stop_soon(struct watch *watch)
{
    watch->stops_at = min_u64(watch->stops_at, spk_os_now() + GRACE);
}

static void take_signal(struct watch *watch, const struct signalfd_siginfo *signal)
{
    const int number = (int)signal->ssi_signo;
    const bool interrupts = number == SIGINT || number == SIGTERM || number == SIGQUIT;
    const uint64_t now = spk_os_now();

    if (number == SIGCHLD || number == SIGPIPE || number == SIGXFSZ)
        return;
    if (!watch->program_has_ended)
        pass_to(watch->outcome.process, signal);
    if (watch->program_has_ended || interrupts)
        pass_to_orphans(watch, signal);
    if (!interrupts)
        return;

    if (!watch->program_has_ended)
        watch->outcome.status = KILLED_BY(number); /* unless it ends in time */
    if (!watch->interrupted_at)
        watch->interrupted_at = now;
    if (now - watch->interrupted_at > SAME_INTERRUPT_WITHIN)
        stop_soon(watch);
}

/* Returns whether any child is left. */
static bool reap(struct watch *watch)
{
    int status = 0;
    pid_t child;

    while ((child = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
        if (child == watch->outcome.process && !watch->program_has_ended) {
            watch->program_has_ended = true;
            watch->outcome.status =
                WIFEXITED(status) ? WEXITSTATUS(status) : KILLED_BY(WTERMSIG(status));
        }
    }
    return child == 0;
}

struct outcome supervise(char **program, const struct share *share,
                         void (*on_start)(pid_t process, void *context), void *context)
{
    const sigset_t signals = watched_signals();
    sigset_t mask;

    (void)sigprocmask(SIG_BLOCK, &signals, &mask);
    struct pollfd events[] = {{signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), POLLIN, 0},
                              {share->socket, POLLIN, 0}};
    /* A daemon that leaves its parent becomes the command's child. */
    if (events[0].fd < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1UL, 0UL, 0UL, 0UL) != 0)
        fail("cannot watch the program: %s", strerror(errno));

    struct watch watch = {.outcome = start(program, share->recording, &mask), .stops_at = NEVER};
    leave_input_and_output();
    recognise_members_of(share);
    start_lookout(share->recording);
    if (watch.outcome.process)
        on_start(watch.outcome.process, context);
    while (reap(&watch)) {
        struct signalfd_siginfo signal;

        if (watch.program_has_ended && watch.interrupted_at)
            stop_soon(&watch);
        const uint64_t now = spk_os_now();
        if (now >= watch.stops_at) {
            watch.outcome.left_some_running = true;
            break;
        }
        (void)poll(events, 2,
                   watch.stops_at == NEVER ? -1 : (int)((watch.stops_at - now) / MILLISECOND) + 1);
        if (events[1].revents)
            answer_request(share);
        if (read(events[0].fd, &signal, sizeof signal) == (ssize_t)sizeof signal)
            take_signal(&watch, &signal);
    }
    stop_lookout();
    return watch.outcome;
}
