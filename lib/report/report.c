/* The module's entry point, and when reports are written: on request, periodically and at exit. */
#include "base/arithmetic.h"
#include "base/log.h"
#include "destination.h"
#include "readers.h"
#include "registry.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Guards all below, and the writing of reports. Recording never takes it. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed;
static struct destination configured;
static char configured_as[REPORT_PATH_SIZE];
static uint64_t interval = NEVER;
static uint64_t began;
static uint64_t due;
static bool has_helper;
static bool is_child;
static int start_error = EAGAIN;

static uint64_t now(void)
{
    struct timespec time;
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

/* ---- The mutex ---- */

static __thread volatile bool is_inside;

struct visit {
    int error; /* EDEADLK in a signal handler that interrupted a report */
    int cancel_state;
};

static struct visit enter(void)
{
    struct visit visit;
    (void)pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &visit.cancel_state);
    visit.error = is_inside ? EDEADLK : 0;
    is_inside = true;
    if (!visit.error)
        (void)pthread_mutex_lock(&mutex);
    return visit;
}

static void leave(struct visit visit)
{
    if (!visit.error) {
        (void)pthread_mutex_unlock(&mutex);
        is_inside = false;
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

static void write_unattended(void)
{
    if (configured_as[0])
        (void)spk_destination_write(&configured, is_child ? UNATTENDED_IN_CHILD : UNATTENDED,
                                    now() - began);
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

static void *run_helper(void *unused)
{
    (void)pthread_setname_np(pthread_self(), "spinpark-report");
    (void)pthread_mutex_lock(&mutex);
    while (interval != NEVER && !is_last_thread()) {
        if (now() >= due) {
            write_unattended();
            due = time_after(now(), interval);
        }
        const uint64_t wake = min_u64(due, now() + SECOND);
        const struct timespec until = {(time_t)(wake / SECOND), (long)(wake % SECOND)};
        (void)pthread_cond_timedwait(&changed, &mutex, &until);
    }
    has_helper = false;
    (void)pthread_mutex_unlock(&mutex);
    return unused;
}

static void follow_interval(void)
{
    sigset_t all;
    sigset_t mask;
    pthread_t helper;

    due = time_after(now(), interval);
    (void)pthread_cond_signal(&changed);
    if (has_helper || interval == NEVER)
        return;

    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_BLOCK, &all, &mask);
    const int error = pthread_create(&helper, NULL, run_helper, NULL);
    (void)pthread_sigmask(SIG_SETMASK, &mask, NULL);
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
    spk_readers_before_fork();
    errno = saved_errno;
}

static void after_fork_in_parent(void)
{
    spk_readers_after_fork(false);
    leave(fork_visit);
}

static void after_fork_in_child(void)
{
    const int saved_errno = errno;

    spk_readers_after_fork(true);
    spk_registry_forget_waits();
    reset_condition();
    began = now();
    is_child = true;
    has_helper = false;
    configured.is_failing = false;
    follow_interval();
    leave(fork_visit);
    errno = saved_errno;
}

__attribute__((destructor)) static void at_exit(void)
{
    if (start_error)
        return;
    const struct visit visit = enter();
    if (!visit.error) {
        write_unattended();
        interval = NEVER; /* so that no draft is left half written */
    }
    leave(visit);
}

/* ---- The interface ---- */

static void start_once(void)
{
    reset_condition();
    began = now();
    spk_tally_start();
    spk_readers_start();
    start_error = spk_registry_start()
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

static void configure(const char *destination, uint64_t every)
{
    const struct visit visit = enter();

    /* A copy of the core that loads later repeats the setting, perhaps in another directory. */
    if (!visit.error && strcmp(destination, configured_as) != 0) {
        struct text text = spk_text_in(configured_as, sizeof configured_as);
        spk_text_add(&text, "%s", destination);
        spk_destination_set(&configured, destination);
    }
    if (!visit.error) {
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
            spk_destination_set(&given, text[0] ? text : "stderr");
        error =
            spk_destination_write(as_configured ? &configured : &given, ON_REQUEST, now() - began);
    }
    leave(visit);
    return error;
}

EXPORTED const struct report_interface spinpark_report_interface_1 = {
    .start = start,
    .configure = configure,
    .wait_begins = spk_registry_tally_for,
    .wait_ends = spk_tally_count,
    .lock_gone = spk_registry_lock_gone,
    .name = spk_registry_name,
    .write = write_now,
};
