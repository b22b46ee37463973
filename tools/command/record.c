/* `spinpark record`: follows a program that it starts, or one that runs, and saves and shows a
 * report. */
#include "verbs.h"

#include "base/log.h"
#include "common.h"
#include "feed.h"
#include "inspect.h"
#include "launch.h"
#include "outside/runners.h"
#include "paths.h"
#include "recording/conclude.h"
#include "recording/save.h"
#include "recording/share.h"
#include "recording/supervise.h"
#include "render/table.h"
#include "settings/parse.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

struct job {
    struct output_file output;
    struct table_style style;
    uint64_t delay;
    uint64_t duration;
    struct feed *feed;
    int stop;             /* readable when the job is to end early */
    bool owns_interrupts; /* there is no program, or no longer, to pass them on to */
    bool is_saved;
};

static void do_job(struct job *job)
{
    if (skip_feed(job->feed, job->delay, job->stop))
        (void)follow_feed(job->feed, job->duration, job->stop);
    else
        spk_log("the recording ended before its delay was over");

    struct run run;
    const struct recording *stretch = take_stretch(job->feed, &run);
    json_t *report = stretch ? name_recording(stretch, &run, &job->output, &job->owns_interrupts)
                             : report_feed(job->feed);

    job->is_saved = save_report(&job->output, report);
    (void)setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
    print_table(stderr, report, job->style);
    (void)fflush(stderr);
    json_decref(report);
}

/* ---- A process that runs already ---- */

/* As under nohup(1), a hang-up that is ignored stays so. */
static int catch_interrupts(void)
{
    struct sigaction on_hang_up;
    sigset_t signals;

    (void)sigemptyset(&signals);
    (void)sigaddset(&signals, SIGINT);
    (void)sigaddset(&signals, SIGQUIT);
    (void)sigaddset(&signals, SIGTERM);
    if (sigaction(SIGHUP, NULL, &on_hang_up) == 0 && on_hang_up.sa_handler != SIG_IGN)
        (void)sigaddset(&signals, SIGHUP);
    (void)sigprocmask(SIG_BLOCK, &signals, NULL);

    const int fd = signalfd(-1, &signals, SFD_CLOEXEC);
    if (fd < 0)
        fail("cannot watch for signals: %s", strerror(errno));
    return fd;
}

static int record_process(struct job *job, const char *number)
{
    job->stop = catch_interrupts();
    job->owns_interrupts = true;
    job->feed = feed_of_process(number);
    if (job->duration == NEVER && isatty(STDERR_FILENO))
        spk_log("recording until Ctrl-C, which leaves the process running");
    do_job(job);
    return job->is_saved ? EXIT_SUCCESS : EXIT_OWN_FAILURE;
}

/* ---- A program that the command starts ---- */

struct launch {
    struct job *job;
    const struct recording *recording;
    const char *program;
    pthread_t worker;
    bool has_worker;
};

/* A replacement comes first, so that only the locks that it passes on are watched from outside. */
static void add_preloads(const char *self, bool replaces)
{
    if (replaces)
        add_preload(self, widest_preload());
    add_preload(self, OBSERVE_PRELOAD);
}

static void *work(void *job)
{
    do_job(job);
    return NULL;
}

/* A job with times of its own has a thread, since the program must be looked after meanwhile. */
static void begin_job(pid_t process, void *launch)
{
    struct launch *self = launch;
    struct job *job = self->job;

    job->feed = feed_of_recording(self->recording, self->program, process);
    if (job->delay == 0 && job->duration == NEVER)
        return;
    self->has_worker = pthread_create(&self->worker, NULL, work, job) == 0;
    if (!self->has_worker) {
        spk_log("cannot start a thread for --delay and --duration, so the whole run is recorded");
        job->delay = 0;
    }
}

static int record_program(struct job *job, const char *self, char **program, bool replaces)
{
    const char *file = find_program(*program);

    add_preloads(self, replaces);
    warn_if_preload_cannot_apply(file, self);
    if ((job->stop = eventfd(0, EFD_CLOEXEC)) < 0)
        fail("cannot watch the program: %s", strerror(errno));

    const struct share share = share_recording();
    struct launch launch = {
        .job = job, .recording = share.recording, .program = file ? file : *program};
    const struct outcome outcome = supervise(program, &share, begin_job, &launch);
    if (!outcome.process)
        return outcome.status;

    __atomic_store_n(&job->owns_interrupts, true, __ATOMIC_RELAXED);
    (void)eventfd_write(job->stop, 1);
    if (launch.has_worker)
        (void)pthread_join(launch.worker, NULL);
    else
        do_job(job);
    if (outcome.left_some_running)
        spk_log("the recording was interrupted while some processes still ran");
    return job->is_saved ? outcome.status : EXIT_OWN_FAILURE;
}

/* ---- The options ---- */

/* Or else the recording could get descriptor 2, and the table be printed into it. */
static void occupy_standard_descriptors(void)
{
    int fd;
    do
        fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    while (fd >= 0 && fd <= STDERR_FILENO);
    (void)close(fd);
}

static uint64_t time_from(const char *text, const char *option, uint64_t least)
{
    const struct setting_row row = {.kind = KIND_TIME, .least = least, .most = LONGEST_TIME};
    const struct parsed time = spk_parse_setting(&row, text);

    if (time.problem || time.unset)
        fail("%s takes a time such as 30s or 5m, but '%s' %s", option, text,
             time.problem ? time.problem : "is empty");
    return time.value;
}

int record(const char *invoked_as, char **arguments)
{
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},   {"replace", no_argument, NULL, 'r'},
        {"set", required_argument, NULL, 's'},      {"top", required_argument, NULL, 't'},
        {"pid", required_argument, NULL, 'p'},      {"delay", required_argument, NULL, 'w'},
        {"duration", required_argument, NULL, 'd'}, {"stop-running", no_argument, NULL, 'S'},
        {"help", no_argument, NULL, 'h'},           {NULL, 0, NULL, 0},
    };
    struct job job = {.style = FULL_TABLE, .duration = NEVER};
    const char *path = "spinpark.json";
    const char *process = NULL;
    bool replaces = false;
    bool has_settings = false;

    for (int option; (option = next_option(arguments, "+:ho:p:", options)) != -1;) {
        if (option == 'o')
            path = optarg;
        else if (option == 'p')
            process = optarg;
        else if (option == 'w')
            job.delay = time_from(optarg, "--delay", 0);
        else if (option == 'd')
            job.duration = time_from(optarg, "--duration", MILLISECOND);
        else if (option == 'r')
            replaces = true;
        else if (option == 'S')
            allow_stopping_runners();
        else if (option == 't')
            job.style.locks = rows_from(optarg);
        else
            take_assignment(optarg);
        has_settings |= option == 'r' || option == 's';
    }
    if (process && arguments[optind])
        fail_usage("-p takes the place of a program such as", arguments[optind]);
    if (process && has_settings)
        fail("--replace and --set cannot change a process that runs already");

    char **program = process ? NULL : program_to_launch(arguments);
    occupy_standard_descriptors();
    job.output = prepare_output(path);
    return program ? record_program(&job, find_self(invoked_as), program, replaces)
                   : record_process(&job, process);
}
