#include "destination.h"

#include "base/log.h"
#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* ---- Paths ---- */

static bool is_stderr(const char *text)
{
    return strcmp(text, "stderr") == 0;
}

static bool is_json(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && strcasecmp(extension, ".json") == 0;
}

/* Returns false if the path does not fit. */
static bool expand(char path[PATH_MAX], const char *pattern)
{
    struct text text = spk_text_in(path, PATH_MAX);

    for (const char *at = pattern; *at; at++) {
        if (at[0] == '%' && at[1] == 'p')
            spk_text_add(&text, "%d", (int)getpid());
        else
            spk_text_add(&text, "%.*s", 1, at);
        at += at[0] == '%' && (at[1] == 'p' || at[1] == '%');
    }
    return text.length < PATH_MAX;
}

void spk_destination_set(struct destination *destination, const char *text, int stderr_fd)
{
    struct text pattern = spk_text_in(destination->pattern, sizeof destination->pattern);
    char path[PATH_MAX];

    if (text[0] && text[0] != '/' && !is_stderr(text) && getcwd(path, sizeof path)) {
        for (const char *at = path; *at; at++)
            spk_text_add(&pattern, "%.*s%s", 1, at, *at == '%' ? "%" : "");
        spk_text_add(&pattern, "%s", path[1] ? "/" : "");
    }
    /* This path follows descriptor 2 too, wherever the program has led it. */
    spk_text_add(&pattern, "%s", strcmp(text, "/dev/stderr") == 0 ? "stderr" : text);
    destination->is_failing = false;
    destination->stderr_fd = stderr_fd;
    if (stderr_fd >= 0 && fstat(stderr_fd, &destination->stderr_file) != 0)
        destination->stderr_fd = -1;
    if (!expand(path, destination->pattern) || stat(path, &destination->last_seen) != 0)
        memset(&destination->last_seen, 0, sizeof destination->last_seen);
}

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_open_on(int fd, const struct stat *file)
{
    struct stat found;
    return fstat(fd, &found) == 0 && same_file(&found, file);
}

/* The program may have closed either descriptor since, and reused its number. -1 is nowhere. */
static int find_stderr(const struct destination *destination, enum occasion occasion)
{
    if (occasion == ON_REQUEST || destination->stderr_fd == PRESENT_STDERR)
        return STDERR_FILENO;
    if (destination->stderr_fd < 0 || is_open_on(destination->stderr_fd, &destination->stderr_file))
        return destination->stderr_fd;
    return is_open_on(STDERR_FILENO, &destination->stderr_file) ? STDERR_FILENO : -1;
}

/* ---- Writing ---- */

struct report {
    const struct snapshot *snapshot;
    int stderr_fd;
    void (*put)(struct output *output, const struct snapshot *snapshot);
};

static int write_to(int fd, const struct report *report)
{
    static struct output output; /* the caller's stack may be small */

    output = (struct output){.fd = fd};
    report->put(&output, report->snapshot);
    return spk_output_flush(&output);
}

static int write_and_close(int fd, const struct report *report)
{
    const int error = write_to(fd, report);
    return close(fd) != 0 && !error && errno != EINTR ? errno : error;
}

/* For a device or a pipe. One that nobody reads fails instead of blocking. */
static int write_in_place(const char *path, const struct report *report)
{
    const int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0)
        return errno;
    (void)fcntl(fd, F_SETFL, 0);
    return write_and_close(fd, report);
}

/* Readers see the old report or the new, never a part. `old` is NULL if there is none. */
static int replace(const char *target, const struct stat *old, const struct report *report)
{
    static char draft[PATH_MAX];
    struct text text = spk_text_in(draft, sizeof draft);

    const char *slash = strrchr(target, '/');
    spk_text_add(&text, "%.*s.spinpark-%d.tmp", slash ? (int)(slash + 1 - target) : 0, target,
                 (int)getpid());
    if (text.length >= sizeof draft)
        return ENAMETOOLONG;

    (void)unlink(draft);
    const int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666);
    if (fd < 0)
        return errno;
    if (old)
        (void)fchmod(fd, old->st_mode & 0777);
    int error = write_and_close(fd, report);
    if (!error && rename(draft, target) != 0)
        error = errno;
    if (error)
        (void)unlink(draft);
    return error;
}

/* A symbolic link stays, and the file that the kernel let it lead to is replaced. */
static int replace_file(const char *path, const struct stat *file, const struct report *report)
{
    static char target[PATH_MAX];
    struct stat found;

    if (lstat(path, &found) != 0 || !S_ISLNK(found.st_mode))
        return replace(path, file, report);
    if (!realpath(path, target) || lstat(target, &found) != 0)
        return errno;
    return same_file(&found, file) ? replace(target, file, report) : EAGAIN;
}

static int write_to_path(const char *path, const struct report *report)
{
    struct stat file;

    if (stat(path, &file) != 0) {
        const int error = errno;
        const bool is_absent = error == ENOENT && lstat(path, &file) != 0;
        return is_absent ? replace(path, NULL, report) : error;
    }
    /* Such as /dev/stdout when that is a log, which must not be replaced. */
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (is_open_on(fd, &file))
            return write_to(fd, report);
    if (!S_ISREG(file.st_mode))
        return write_in_place(path, report);
    return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0 ? replace_file(path, &file, report)
                                                            : errno;
}

/* A broken pipe or a file size limit must not kill the program. */
static int write_without_signals(const char *path, const struct report *report)
{
    const struct timespec at_once = {0, 0};
    sigset_t signals;
    sigset_t mask;
    sigset_t pending;

    (void)sigemptyset(&signals);
    (void)sigaddset(&signals, SIGPIPE);
    (void)sigaddset(&signals, SIGXFSZ);
    (void)pthread_sigmask(SIG_BLOCK, &signals, &mask);
    (void)sigpending(&pending);

    const int error =
        is_stderr(path) ? write_to(report->stderr_fd, report) : write_to_path(path, report);

    const int raised = error == EPIPE ? SIGPIPE : SIGXFSZ;
    (void)sigdelset(&signals, error == EPIPE ? SIGXFSZ : SIGPIPE);
    if ((error == EPIPE || error == EFBIG) && !sigismember(&pending, raised))
        (void)sigtimedwait(&signals, NULL, &at_once);
    (void)pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return error;
}

/*
 * Whether a process that never waited says so. The first one does, and a fork of it that finds an
 * earlier run's report still there. Neither buries the report of a process that did some work.
 */
static bool reports_idleness(const struct destination *destination, enum occasion occasion,
                             const char *path)
{
    const struct stat *seen = &destination->last_seen;
    struct stat file;

    if (is_stderr(path) || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return occasion == UNATTENDED;
    return occasion != UNATTENDED_IN_CHILD && same_file(&file, seen) &&
           file.st_mtim.tv_sec == seen->st_mtim.tv_sec &&
           file.st_mtim.tv_nsec == seen->st_mtim.tv_nsec;
}

int spk_destination_write(struct destination *destination, enum occasion occasion, uint64_t elapsed)
{
    static struct snapshot snapshot;
    static char path[PATH_MAX];
    const int stderr_fd = find_stderr(destination, occasion);
    int error =
        expand(path, destination->pattern) ? spk_snapshot_take(&snapshot, elapsed) : ENAMETOOLONG;

    if (!error) {
        if (occasion == ON_REQUEST || waits_in(&snapshot.totals) > 0 ||
            reports_idleness(destination, occasion, path)) {
            const struct report report = {&snapshot, stderr_fd,
                                          is_json(path) ? spk_put_json : spk_put_table};
            error = write_without_signals(path, &report);
            if (!error)
                (void)stat(path, &destination->last_seen);
        }
        spk_snapshot_release(&snapshot);
    }
    if (error && (occasion == ON_REQUEST || !destination->is_failing))
        spk_log_to(stderr_fd, "cannot write the contention report to %.*s: %s", 800, path,
                   strerror(error));
    destination->is_failing = error != 0;
    return error;
}
