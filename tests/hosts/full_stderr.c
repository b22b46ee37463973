/* Whatever stderr is, the stuck message keeps no waiter from its deadline or from a free lock. */
#include "cases.h"
#include "waiter.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <termios.h>

struct channel {
    int reader, writer;
};

/* Leaves the descriptor blocking, as a program would have it. */
static void fill(int fd)
{
    CHECK_EQUAL(fcntl(fd, F_SETFL, O_NONBLOCK), 0);
    /* A terminal makes more room for a while, as it moves the bytes on. */
    for (int pass = 0; pass < 3; pass++, sleep_ns(MS(5)))
        while (write(fd, "........", 8) > 0)
            continue;
    CHECK_EQUAL(fcntl(fd, F_SETFL, 0), 0);
}

static bool drain_finds(int fd, const char *text)
{
    static char bytes[1 << 20];
    static size_t length;
    ssize_t count;

    CHECK_EQUAL(fcntl(fd, F_SETFL, O_NONBLOCK), 0);
    while ((count = read(fd, bytes + length, sizeof bytes - 1 - length)) > 0)
        length += (size_t)count;
    return strstr(bytes, text) != NULL;
}

static int lock_briefly(subject_t *lock)
{
    return spinpark_lock_for(lock, MS(30));
}

/* Nobody reads meanwhile, so a waiter that blocked in its write would never finish. */
static void check_waiters_finish(subject_t *lock)
{
    CHECK_EQUAL(finish_waiter(start_waiter_with(lock_briefly, lock, IN_THREAD)), ETIMEDOUT);
    struct waiter *waiter = start_waiter(lock, IN_THREAD);
    sleep_ns(MS(30));
    hand_over(lock, waiter);
    CHECK(!(fcntl(STDERR_FILENO, F_GETFL) & O_NONBLOCK));
}

static subject_t *new_stuck_lock_with_stderr(int fd)
{
    CHECK(dup2(fd, STDERR_FILENO) >= 0);
    set("STUCK_AFTER", "5ms");
    return new_held_lock(SUBJECT_PRIVATE);
}

static void check_full(struct channel channel)
{
    fill(channel.writer);
    subject_t *lock = new_stuck_lock_with_stderr(channel.writer);
    check_waiters_finish(lock);

    /* The message is only put off. */
    take(lock);
    struct waiter *waiter = start_waiter(lock, IN_THREAD);
    sleep_ns(MS(30));
    AWAIT(drain_finds(channel.reader, "spinpark: lock"));
    hand_over(lock, waiter);
}

TEST(stderr_may_be_a_full_pipe)
{
    int ends[2];
    CHECK_EQUAL(pipe(ends), 0);
    check_full((struct channel){ends[0], ends[1]});
}

TEST(stderr_may_be_a_full_socket)
{
    int ends[2];
    CHECK_EQUAL(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    check_full((struct channel){ends[0], ends[1]});
}

static struct channel new_terminal(void)
{
    struct channel terminal = {.reader = posix_openpt(O_RDWR | O_NOCTTY)};

    if (terminal.reader < 0 || grantpt(terminal.reader) != 0 || unlockpt(terminal.reader) != 0)
        skip("there are no pseudo-terminals");
    terminal.writer = open(ptsname(terminal.reader), O_RDWR | O_NOCTTY);
    CHECK(terminal.writer >= 0);
    return terminal;
}

TEST(stderr_may_be_a_full_terminal)
{
    const struct channel terminal = new_terminal();
    fill(terminal.writer);
    check_waiters_finish(new_stuck_lock_with_stderr(terminal.writer));
}

TEST(stderr_may_be_a_terminal_whose_output_is_suspended)
{
    const struct channel terminal = new_terminal();

    CHECK_EQUAL(tcflow(terminal.writer, TCOOFF), 0);
    subject_t *lock = new_stuck_lock_with_stderr(terminal.writer);
    check_waiters_finish(lock);

    take(lock);
    struct waiter *waiter = start_waiter(lock, IN_THREAD);
    CHECK_EQUAL(tcflow(terminal.writer, TCOON), 0);
    AWAIT(drain_finds(terminal.reader, "spinpark: lock"));
    hand_over(lock, waiter);
}

TEST(stderr_may_be_a_pipe_that_nobody_reads_or_its_wrong_end)
{
    int ends[2];

    handle_signal(SIGPIPE, SIG_DFL);
    CHECK_EQUAL(pipe(ends), 0);
    check_waiters_finish(new_stuck_lock_with_stderr(ends[0]));
    CHECK(!drain_finds(ends[0], "spinpark"));

    CHECK_EQUAL(close(ends[0]), 0);
    check_waiters_finish(new_stuck_lock_with_stderr(ends[1]));
}
