/* spk_log(): one harmless line, whatever it is given and wherever it goes. */
#include "base/log.h"
#include "cases.h"
#include "tasks.h"

#include <limits.h>
#include <string.h>
#include <sys/resource.h>

static void say_into(int file, const char *message)
{
    const int original = dup(STDERR_FILENO);
    CHECK(original >= 0 && dup2(file, STDERR_FILENO) >= 0);
    errno = EDOM;
    spk_log("%s", message);
    const int error = errno;
    CHECK(dup2(original, STDERR_FILENO) >= 0);
    CHECK_EQUAL(error, EDOM);
}

static const char *said(const char *message)
{
    static char line[4096];
    const int file = shared_file(0);
    say_into(file, message);
    memset(line, 0, sizeof line);
    CHECK(pread(file, line, sizeof line - 1, 0) > 0);
    return line;
}

TEST(formats_agree_with_printf)
{
#define SAMPLE                                                                                     \
    "%s|%.*s|%d|%d|%u|%llu|%llx|%p|%%", "a", 2, "bcd", INT_MIN, 0, UINT_MAX, ULLONG_MAX,           \
        ULLONG_MAX - 1, (void *)ours
    char ours[128];
    char theirs[sizeof ours];

    for (size_t size = 1; size <= sizeof ours; size++) {
        struct text text = spk_text_in(ours, size);
        spk_text_add(&text, SAMPLE);
        CHECK_EQUAL(text.length, snprintf(theirs, size, SAMPLE));
        CHECK(strcmp(ours, theirs) == 0);
    }
}

TEST(a_message_is_one_line_without_control_characters)
{
    static char endless[3000];

    CHECK(strcmp(said("a\nb\033[2J\302\233 \302\265s %n"), "spinpark: a?b?[2J?? \302\265s %n\n") ==
          0);
    for (size_t length = 990; length < 1050; length++) {
        memset(endless, 'x', length);
        const char *line = said(endless);
        CHECK(strchr(line, '\n') == line + strlen(line) - 1);
        CHECK(strstr(line, endless) || strstr(line, "x...\n"));
    }
}

TEST(a_broken_pipe_or_full_file_raises_no_signal)
{
    struct rlimit usual;
    sigset_t signals;
    sigset_t mask;
    int ends[2];

    handle_signal(SIGPIPE, SIG_DFL);
    handle_signal(SIGXFSZ, SIG_DFL);
    CHECK(pipe(ends) == 0 && close(ends[0]) == 0);
    say_into(ends[1], "lost");

    CHECK_EQUAL(getrlimit(RLIMIT_FSIZE, &usual), 0);
    CHECK_EQUAL(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, usual.rlim_max}), 0);
    const char *line = said("cut short");
    CHECK_EQUAL(setrlimit(RLIMIT_FSIZE, &usual), 0);
    CHECK(strcmp(line, "spin") == 0);

    /* The mask is as it was, and a signal that the program had coming is still its own. */
    CHECK(sigemptyset(&signals) == 0 && sigaddset(&signals, SIGPIPE) == 0);
    CHECK_EQUAL(pthread_sigmask(SIG_BLOCK, &signals, &mask), 0);
    CHECK(!sigismember(&mask, SIGPIPE) && !sigismember(&mask, SIGXFSZ));
    CHECK_EQUAL(raise(SIGPIPE), 0);
    say_into(ends[1], "lost");
    CHECK(sigpending(&signals) == 0 && sigismember(&signals, SIGPIPE));
}
