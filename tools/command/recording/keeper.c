#include "keeper.h"

#include "../common.h"
#include "../outside/tasks.h"
#include "base/log.h"
#include "os/os.h"
#include "profile/format/shared.h"
#include "profile/format/sightings.h"
#include "profile/self/destination.h"
#include "recorded.h"
#include "share.h"
#include "spinpark.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROUND_MS 50

/* A process that is executing another program has not got the recording mapped. */
#define LINGER_ROUNDS 20

static void write_for_the_killed(struct destination *destination, struct recording *recording)
{
    struct reporter reporter = {recording, 0, 1, LOAD(recording->head.run_began)};
    struct lock_record *end =
        recording->locks + min_u64(LOAD(recording->head.locks) + 1U, LOCK_RECORDS);

    if (spk_destination_is_for_all(destination)) {
        (void)spk_destination_write(destination, UNATTENDED_IN_CHILD, reporter);
        return;
    }
    for (struct lock_record *lock = recording->locks + 1; lock < end; lock++) {
        if (LOAD(lock->is_reported))
            continue;
        reporter.process = LOAD(lock->process);
        reporter.program = LOAD(lock->program);
        (void)spk_destination_write(destination, UNATTENDED_IN_CHILD, reporter);
        for (struct lock_record *other = lock; other < end; other++)
            if (LOAD(other->process) == reporter.process)
                STORE(other->is_reported, true);
    }
}

/* It must hold no pipe open that the report does not go to, nor any directory. */
static void let_go(const struct share *share, const struct destination *destination)
{
    const int nothing = open("/dev/null", O_RDWR);
    size_t count = 0;
    int *descriptors = list_own_descriptors(&count);
    sigset_t all;

    (void)dup2(nothing, STDIN_FILENO);
    if (!spk_destination_is_stream(destination) || strcmp(destination->pattern, "stderr") == 0)
        (void)dup2(nothing, STDOUT_FILENO);
    if (!spk_destination_is_stream(destination))
        (void)dup2(nothing, STDERR_FILENO);
    for (size_t i = 0; i < count; i++)
        if (descriptors[i] > STDERR_FILENO && !is_part_of_share(share, descriptors[i]))
            (void)close(descriptors[i]);
    free(descriptors);
    (void)sigfillset(&all);
    (void)sigprocmask(SIG_SETMASK, &all, NULL);
    (void)setsid();
    if (chdir("/") != 0)
        return;
}

static bool lives(pid_t process)
{
    struct task_status status;
    return read_task_status(process, &status) && !has_exited(&status);
}

static void keep(const struct share *share, struct destination *destination, pid_t first)
{
    struct recording *recording = share->recording;

    for (int idle_rounds = 0; idle_rounds < LINGER_ROUNDS;) {
        if (poll(&(struct pollfd){share->socket, POLLIN, 0}, 1, ROUND_MS) > 0)
            answer_request(share);
        spk_sight_all_waits(recording, spk_os_now(), is_recorded);
        first = first && lives(first) ? first : 0;
        idle_rounds = first || is_in_use(share) ? 0 : idle_rounds + 1;
        if (idle_rounds != 1)
            continue;
        if (LOAD(recording->head.processes) > 0)
            write_for_the_killed(destination, recording);
        if (LOAD(recording->head.processes) <= 1 || spk_destination_is_stream(destination))
            return;
    }
}

/* In a child of the program's, which the keeper is to outlive. */
static void launch(const char *report, int answer)
{
    static struct destination destination = {.is_of_run = true};
    const pid_t first = getppid();

    if (fork() != 0)
        _exit(EXIT_SUCCESS);

    /* So that the recording gets no standard descriptor. */
    for (int fd = 0; fd >= 0 && fd <= STDERR_FILENO;)
        fd = open("/dev/null", O_RDWR);

    const struct share share = share_recording();
    const char *rendezvous = getenv(RECORDING_VARIABLE);
    share.recording->head.run_began = spk_os_now();
    spk_destination_set(&destination, report, PRESENT_STDERR);
    if (rendezvous && write(answer, rendezvous, strlen(rendezvous)) > 0) {
        recognise_members_of(&share);
        let_go(&share, &destination);
        keep(&share, &destination, first);
    }
    exit(EXIT_SUCCESS);
}

void start_keeper(void)
{
    char report[REPORT_PATH_SIZE];
    char rendezvous[256] = "";
    int answer[2];

    if (getenv(RECORDING_VARIABLE) || spinpark_get("REPORT", report, sizeof report) != 0 ||
        !*report || pipe2(answer, O_CLOEXEC) != 0)
        return;

    const pid_t child = fork();
    if (child == 0)
        launch(report, fcntl(answer[1], F_DUPFD, STDERR_FILENO + 1));
    (void)close(answer[1]);
    if (child > 0 && waitpid(child, NULL, 0) != 0 &&
        read(answer[0], rendezvous, sizeof rendezvous - 1) > 0)
        set_variable(RECORDING_VARIABLE, rendezvous);
    else
        spk_log("warning: each process reports by itself, and one that is killed not at all");
    (void)close(answer[0]);
}
