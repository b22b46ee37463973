#include "stderr.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

/* Above the numbers that programs and shell scripts count on, and below the usual limit. */
#define LOWEST_COPY 700

static bool is_kept;
static struct stat original;
static int copy = -1;

void spk_keep_stderr(void)
{
    if (is_kept || fstat(STDERR_FILENO, &original) != 0)
        return;
    copy = fcntl(STDERR_FILENO, F_DUPFD, LOWEST_COPY); /* HP-UX has no F_DUPFD_CLOEXEC */
    (void)fcntl(copy, F_SETFD, FD_CLOEXEC);
    is_kept = true;
}

/* The program may have closed the copy too, and its number may be in use again. */
static bool is_original(int fd)
{
    const int saved_errno = errno;
    struct stat file;
    const bool same = is_kept && fstat(fd, &file) == 0 && file.st_dev == original.st_dev &&
                      file.st_ino == original.st_ino;

    errno = saved_errno;
    return same;
}

int spk_original_stderr(void)
{
    if (is_original(copy))
        return copy;
    return is_original(STDERR_FILENO) ? STDERR_FILENO : -1;
}

void spk_stderr_after_fork(void)
{
    if (is_original(copy))
        (void)close(copy);
    copy = -1;
}
