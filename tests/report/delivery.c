/* Where and when a report is written, and what happens when it cannot be. */
#include "scene.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

static spinpark_t lock;

#define ONE_ERROR                                                                                  \
    "[ $(wc -l <errors) = 1 ] && grep -q 'cannot write the contention report.*%s' errors"

/* Runs a function in a child that ends by exit(). */
static pid_t run_to_exit(void (*run)(void))
{
    const pid_t child = fork_checked();
    if (child == 0) {
        run();
        exit(0);
    }
    join_process(child);
    return child;
}

static void wait_once(void)
{
    stage_timeout(&lock);
}

static void do_nothing(void)
{
}

static ino_t inode_of(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 ? file.st_ino : 0;
}

static void wait_elsewhere(void)
{
    CHECK_EQUAL(chdir("/"), 0);
    wait_once();
}

TEST(a_forked_child_reports_its_own_figures_at_exit)
{
    char path[64];

    begin_scene();
    CHECK(shell("mkdir 100%%p") && chdir("100%p") == 0);
    set("REPORT", "%%s%n-%p.json");
    CHECK_EQUAL(spinpark_name(&lock, "inherited"), 0);
    for (int i = 0; i < 5; i++)
        wait_once();

    const pid_t child = run_to_exit(wait_elsewhere);
    (void)snprintf(path, sizeof path, "%%s%%n-%d.json", (int)child);
    CHECK(is_true_of(path,
                     ".pid == %d and (.locks | map([.name, .timeouts])) == [[\"inherited\", 1]]",
                     (int)child));
    EXPECT(".totals.timeouts == 5");
    set("REPORT", "");
}

static void leave_the_work_to_a_child(void)
{
    run_to_exit(wait_once);
}

TEST(an_idle_process_does_not_bury_a_busy_one)
{
    begin_scene();
    set("REPORT", "shared.json");
    run_to_exit(leave_the_work_to_a_child);
    CHECK(is_true_of("shared.json", ".totals.timeouts == 1"));

    /* But an earlier run's report does not pass for this one's. */
    set("REPORT", "./shared.json");
    run_to_exit(do_nothing);
    CHECK(is_true_of("shared.json", ".locks == []"));

    set("REPORT", "stderr");
    divert_errors();
    run_to_exit(leave_the_work_to_a_child);
    divert_errors();
    CHECK(shell("[ $(grep -c 'waited [0-9]' errors) = 1 ] && grep -q 'waited 1 time,' errors"));
    set("REPORT", "");
}

static void check_periodic_reports(void)
{
    char path[64];

    (void)snprintf(path, sizeof path, "%d.json", (int)getpid());
    for (int waits = 1; waits <= 3; waits++) {
        wait_once();
        AWAIT(inode_of(path) && is_true_of(path, ".totals.timeouts == %d", waits));
    }
    /* Signals 1 to 31, less SIGKILL and SIGSTOP. */
    CHECK(shell("grep -l spinpark-report /proc/%d/task/*/status |"
                " xargs grep -h SigBlk | grep -c '[7f]ffbfeff$' | grep -qx 1",
                (int)getpid()));
}

TEST(periodic_reports_go_on_in_a_forked_child)
{
    if (SANITIZED)
        skip("sanitizers forbid new threads after a threaded fork");
    begin_scene();
    set("REPORT", "%p.json");
    set("REPORT_EVERY", "5ms");
    check_periodic_reports();
    run_to_exit(check_periodic_reports);
    set("REPORT_EVERY", "never");
    AWAIT(shell("[ $(ls /proc/%d/task | wc -l) = 1 ]", (int)getpid()));
}

TEST(a_reader_never_sees_part_of_a_report)
{
    static spinpark_t locks[100];
    char end[6] = "";

    begin_scene();
    for (size_t i = 0; i < COUNT_OF(locks); i++)
        stage_timeout(&locks[i]);
    set("REPORT", "live.json");
    CHECK_EQUAL(spinpark_report(NULL), 0);
    set("REPORT_EVERY", "1ms");

    ino_t last = 0;
    for (int replacements = 0; replacements < 30;) {
        struct stat file;
        const int fd = open("live.json", O_RDONLY);
        CHECK(fd >= 0 && fstat(fd, &file) == 0);
        CHECK(pread(fd, end, 5, file.st_size - 5) == 5 && strcmp(end, " ]\n}\n") == 0);
        CHECK_EQUAL(close(fd), 0);
        replacements += file.st_ino != last;
        last = file.st_ino;
    }
}

static void end_main_thread(void)
{
    set("REPORT_EVERY", "10ms");
    pthread_exit(NULL);
}

TEST(the_helper_does_not_keep_a_process_alive)
{
    if (SANITIZED)
        skip("sanitizers have threads of their own");
    begin_scene();
    run_to_exit(end_main_thread);
}

static void expect_refusal(const char *path, int error)
{
    divert_errors();
    errno = EDOM;
    const int result = spinpark_report(path);
    const int errno_after = errno;
    divert_errors();
    CHECK_EQUAL(result, error);
    CHECK_EQUAL(errno_after, EDOM);
    CHECK(shell(ONE_ERROR " && ! LC_ALL=C grep -q '[[:cntrl:]]' errors", strerror(error)));
}

TEST(a_request_reads_its_destination_as_the_setting_does)
{
    begin_scene();
    divert_errors();
    const int results[] = {spinpark_report("off"), spinpark_report(" STDERR "),
                           spinpark_report("stdout")};
    divert_errors();
    CHECK(results[0] == 0 && results[1] == 0 && results[2] == EINVAL);
    CHECK(shell("[ $(ls -A) = errors ] && [ $(wc -l <errors) = 2 ] && grep -q waited errors"));
}

TEST(a_bad_path_gets_one_line)
{
    static char too_long[4095];

    begin_scene();
    memset(too_long, 'x', sizeof too_long - 1);
    CHECK(shell("mkdir directory && mkfifo unread && ln -s nowhere dangling"));
    expect_refusal("missing/%s%n\033[2J\n", ENOENT);
    expect_refusal("directory", EISDIR);
    expect_refusal("unread", ENXIO);
    expect_refusal("dangling", ENOENT);
    expect_refusal(too_long, ENAMETOOLONG);
    CHECK(shell("[ -p unread ] && [ -L dangling ] && [ $(ls -A | wc -l) = 4 ]"));
}

/* A limit on file size fails a write midway as a full disk does, and raises a signal besides. */
static void fill_the_disk(void)
{
    const struct rlimit limit = {300, 300};

    wait_once();
    CHECK_EQUAL(setrlimit(RLIMIT_FSIZE, &limit), 0);
    divert_errors();
    set("REPORT_EVERY", "1ms");
    sleep_ns(MS(50));
}

TEST(a_full_disk_gets_one_line_and_keeps_the_previous_report)
{
    begin_scene();
    set("REPORT", "kept.json");
    CHECK_EQUAL(spinpark_report(NULL), 0);
    CHECK(shell("cp kept.json before"));
    run_to_exit(fill_the_disk);
    CHECK(shell(ONE_ERROR, strerror(EFBIG)));
    CHECK(shell("cmp kept.json before && [ $(ls -A | wc -l) = 3 ]"));
}

TEST(a_broken_pipe_does_not_end_the_program)
{
    int ends[2];
    sigset_t pending;

    begin_scene();
    CHECK(pipe(ends) == 0 && close(ends[0]) == 0);
    divert_errors();
    CHECK_EQUAL(dup2(ends[1], STDERR_FILENO), STDERR_FILENO);
    const int result = spinpark_report("stderr");
    divert_errors();
    CHECK_EQUAL(result, EPIPE);
    CHECK(sigpending(&pending) == 0 && !sigismember(&pending, SIGPIPE));
}

TEST(links_modes_and_logs_are_respected)
{
    begin_scene();
    CHECK(shell("echo old >target && chmod 640 target && ln -s target link.json"));
    CHECK_EQUAL(spinpark_report("link.json"), 0);
    CHECK(shell("[ -L link.json ] && [ $(stat -c %%a target) = 640 ]"));
    CHECK(is_true_of("target", ".locks == []"));

    divert_errors();
    (void)fputs("earlier\n", stderr);
    const int result = spinpark_report("errors");
    divert_errors();
    CHECK_EQUAL(result, 0);
    CHECK(shell("grep -q earlier errors && grep -q waited errors"));
}
