/* The module's entry point, and when reports are written: on request, periodically and at exit. */
#include "base/arithmetic.h"
#include "base/log.h"
#include "base/own_mutex.h"
#include "destination.h"
#include "diag/inherited.h"
#include "os/linux/confine.h"
#include "os/os.h"
#include "profile/format/shared.h"
#include "profile/record/locks.h"
#include "profile/record/modules.h"
#include "profile/record/recorder.h"
#include "profile/record/store.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Guards all below, and the writing of reports. Recording never takes it. */
static pthread_mutex_t mutex = OWN_MUTEX_INIT;
static pthread_cond_t changed;
static struct destination configured;
static char configured_as[REPORT_PATH_SIZE];
static uint64_t interval = NEVER;
static uint64_t began;
static uint64_t due;
static bool has_helper;
static enum occasion unattended = UNATTENDED;
static int start_error = EAGAIN;

/* ---- The mutex ---- */

/* The module has no thread-local storage, for which a late dlopen() may find no room. */
static pthread_t visitor;

struct visit {
    int error; /* EDEADLK in a signal handler that interrupted a report */
    int cancel_state;
};

struct blocking {
    volatile uint32_t *call; /* NULL if a seccomp filter might not allow it */
    sigset_t mask;
};

/* So that no handler finds the mutex taken and its visitor not yet named. */
static void block_signals(struct blocking *blocking)
{
    sigset_t all;

    (void)sigfillset(&all);
    if ((blocking->call = spk_unusual_call_begin()))
        (void)pthread_sigmask(SIG_BLOCK, &all, &blocking->mask);
}

static void restore_signals(const struct blocking *blocking)
{
    if (!blocking->call)
        return;
    (void)pthread_sigmask(SIG_SETMASK, &blocking->mask, NULL);
    spk_unusual_call_end(blocking->call);
}

static struct visit enter(void)
{
    struct visit visit;
    struct blocking blocking;

    (void)pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &visit.cancel_state);
    visit.error = pthread_equal(LOAD(visitor), pthread_self()) ? EDEADLK : 0;
    if (!visit.error) {
        block_signals(&blocking);
        (void)pthread_mutex_lock(&mutex);
        STORE(visitor, pthread_self());
        restore_signals(&blocking);
    }
    return visit;
}

static void leave(struct visit visit)
{
    struct blocking blocking;

    if (!visit.error) {
        block_signals(&blocking);
        STORE(visitor, (pthread_t)0);
        (void)pthread_mutex_unlock(&mutex);
        restore_signals(&blocking);
    }
    (void)pthread_setcancelstate(visit.cancel_state, &visit.cancel_state);
}

static void reset_condition(void)
{
    pthread_condattr_t monotonic;

    (void)pthread_condattr_init(&monotonic);
    (void)pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    (void)pthread_cond_init(&changed, &monotonic);
    (void)pthread_condattr_destroy(&monotonic);
}

static int write_to(struct destination *destination, enum occasion occasion)
{
    spk_modules_catch_up();
    return spk_destination_write(
        destination, occasion,
        (struct reporter){spk_recording, spk_process, spk_program()->record, began});
}

static void write_unattended(void)
{
    if (configured_as[0])
        (void)write_to(&configured, unattended);
}

/* ---- The helper thread ---- */

/* After main() has called pthread_exit(), the process ends with its last thread: not with ours. */
static bool is_last_thread(void)
{
    char status[512] = "";
    const int fd = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const ssize_t length = read(fd, status, sizeof status - 1);
    (void)close(fd);

    /* The main thread's state follows the name, and 17 fields on, the count that includes it. */
    const char *field = length > 0 ? strrchr(status, ')') : NULL;
    if (!field || strncmp(field, ") Z", 3) != 0)
        return false;
    for (int i = 0; field && i < 18; i++)
        field = strchr(field + 1, ' ');
    return field && strncmp(field, " 2 ", 3) == 0;
}

/* A deadline for libc must come from libc's clock, which the program may have faked. */
static struct timespec libc_time_after(uint64_t duration)
{
    struct timespec time;

    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    duration += (uint64_t)time.tv_nsec;
    return (struct timespec){time.tv_sec + (time_t)(duration / SECOND), (long)(duration % SECOND)};
}

static void *run_helper(void *unused)
{
    (void)pthread_setname_np(pthread_self(), "spinpark-report");
    (void)pthread_mutex_lock(&mutex);
    while (interval != NEVER && !is_last_thread()) {
        if (spk_os_now() >= due) {
            write_unattended();
            due = time_after(spk_os_now(), interval);
        }
        const uint64_t now = spk_os_now();
        const struct timespec until = libc_time_after(min_u64(due - min_u64(due, now), SECOND));
        (void)pthread_cond_timedwait(&changed, &mutex, &until);
    }
    has_helper = false;
    (void)pthread_mutex_unlock(&mutex);
    return unused;
}

static void follow_interval(void)
{
    struct blocking blocking;
    pthread_t helper;

    due = time_after(spk_os_now(), interval);
    (void)pthread_cond_signal(&changed);
    if (has_helper || interval == NEVER)
        return;

    block_signals(&blocking);
    const int error = pthread_create(&helper, NULL, run_helper, NULL);
    restore_signals(&blocking);
    has_helper = error == 0;
    if (has_helper)
        (void)pthread_detach(helper);
    else
        spk_log("cannot start the thread for SPINPARK_REPORT_EVERY: %s", strerror(error));
}

/* ---- Fork and exit ---- */

static struct visit fork_visit;

static void before_fork(void)
{
    const int saved_errno = errno;
    const struct visit visit = enter();
    fork_visit = visit; /* only once it is inside */
    errno = saved_errno;
}

static void after_fork_in_parent(void)
{
    leave(fork_visit);
}

static void after_fork_in_child(void)
{
    const int saved_errno = errno;

    spk_recorder_after_fork();
    own_mutex_reset(&mutex);
    (void)pthread_mutex_lock(&mutex);
    reset_condition();
    began = spk_os_now();
    unattended = unattended == UNATTENDED ? UNATTENDED_IN_FORK : unattended;
    has_helper = false;
    configured.is_failing = false;
    follow_interval();
    leave(fork_visit);
    errno = saved_errno;
}

/* `spinpark run` writes the reports of the processes that never get here. */
static void mark_as_reported(void)
{
    for (uint32_t i = 1; i < LOCK_RECORDS && i <= LOAD(spk_recording->head.locks); i++)
        if (LOAD(spk_recording->locks[i].process) == spk_process)
            STORE(spk_recording->locks[i].is_reported, true);
}

__attribute__((destructor)) static void at_exit(void)
{
    if (start_error)
        return;
    const struct visit visit = enter();
    if (!visit.error) {
        write_unattended();
        mark_as_reported();
        interval = NEVER; /* so that no draft is left half written */
    }
    leave(visit);
}

/* ---- The interface ---- */

static void start_once(void)
{
    reset_condition();
    began = spk_os_now();
    start_error = spk_recorder_start()
                      ? pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child)
                      : ENOMEM;
    if (start_error)
        spk_log("no contention report: %s", strerror(start_error));
}

static int start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, start_once);
    return start_error;
}

/* Whether this program has the setting only because a program that reports too started it. */
static bool has_inherited_the_setting(void)
{
    const char *first = getenv(FIRST_PID_VARIABLE);

    if (first)
        return strtol(first, NULL, 10) != getpid();
    return has_inherited("SPINPARK_REPORT=") && has_inherited("LD_PRELOAD=");
}

static void configure(const char *destination, uint64_t every, int stderr_fd)
{
    const struct visit visit = enter();

    /* A copy of the core that loads later repeats the setting, perhaps in another directory. */
    if (!visit.error && strcmp(destination, configured_as) != 0) {
        struct text text = spk_text_in(configured_as, sizeof configured_as);
        const char *given = getenv("SPINPARK_REPORT");

        spk_text_add(&text, "%s", destination);
        configured.is_of_run =
            LOAD(spk_recording->head.run_began) && given && strcmp(given, destination) == 0;
        spk_destination_set(&configured, destination, stderr_fd);
        if (stderr_fd != PRESENT_STDERR && has_inherited_the_setting())
            unattended = UNATTENDED_IN_CHILD;
    }
    if (!visit.error) {
        if (stderr_fd == PRESENT_STDERR)
            configured.stderr_fd = stderr_fd;
        interval = destination[0] ? every : NEVER;
        follow_interval();
    }
    leave(visit);
}

static int write_now(const char *text)
{
    static struct destination given;
    const struct visit visit = enter();
    int error = visit.error;

    if (!error) {
        const bool as_configured = !text[0] && configured_as[0];
        if (!as_configured)
            spk_destination_set(&given, text[0] ? text : "stderr", PRESENT_STDERR);
        error = write_to(as_configured ? &configured : &given, ON_REQUEST);
    }
    leave(visit);
    return error;
}

static void finish(void)
{
    at_exit();
    configure("", NEVER, -1);
    spk_os_confine();
}

EXPORTED const struct report_interface spinpark_report_interface_2 = {
    .start = start,
    .configure = configure,
    .wait_begins = spk_recorder_wait_begins,
    .wait_ends = spk_recorder_wait_ends,
    .awaited = &spk_awaited,
    .releasing = spk_recorder_releasing,
    .lock_gone = spk_recorder_lock_gone,
    .lock_made = spk_recorder_lock_made,
    .launching = spk_recorder_launching,
    .launched = spk_recorder_launched,
    .name = spk_lock_name,
    .write = write_now,
    .finish = finish,
};
