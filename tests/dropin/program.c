#include "program.h"

#include "tasks.h"

#include <fcntl.h>
#include <string.h>

bool is_restarted(void)
{
    return getenv("TEST_RESTARTED") != NULL;
}

void restart(const char *test_case)
{
    CHECK_EQUAL(setenv("TEST_RESTARTED", "1", 1), 0);
    execl("/proc/self/exe", "restarted", test_case, (char *)NULL);
    CHECK_EQUAL(errno, ENOEXEC);
    skip("an emulated program cannot execute itself");
}

const char *fixture(const char *variable)
{
    const char *path = getenv(variable);
    if (!path)
        skip("this build cannot make the file that the case needs, or Meson did not name it");
    return path;
}

static int capture;
static int real_stderr;

void capture_stderr(void)
{
    capture = shared_file(0);
    real_stderr = dup(STDERR_FILENO);
    CHECK_EQUAL(fcntl(capture, F_SETFL, O_APPEND), 0);
    CHECK_EQUAL(dup2(capture, STDERR_FILENO), STDERR_FILENO);
}

static const char *captured(void)
{
    static char text[16384];
    const ssize_t length = pread(capture, text, sizeof text - 1, 0);
    CHECK(length >= 0);
    text[length] = '\0';
    return text;
}

bool stderr_contains(const char *text)
{
    return strstr(captured(), text) != NULL;
}

void end_capture(void)
{
    CHECK_EQUAL(dup2(real_stderr, STDERR_FILENO), STDERR_FILENO);
    (void)fputs(captured(), stderr);
}
