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

void spk_destination_set(struct destination *destination, const char *text)
{
    struct text pattern = spk_text_in(destination->pattern, sizeof destination->pattern);
    char path[PATH_MAX];

    if (text[0] && text[0] != '/' && !is_stderr(text) && getcwd(path, sizeof path)) {
        for (const char *at = path; *at; at++)
            spk_text_add(&pattern, "%.*s%s", 1, at, *at == '%' ? "%" : "");
        spk_text_add(&pattern, "%s", path[1] ? "/" : "");
    }
    spk_text_add(&pattern, "%s", text);
    destination->is_failing = false;
    if (!expand(path, destination->pattern) || stat(path, &destination->last_seen) != 0)
        memset(&destination->last_seen, 0, sizeof destination->last_seen);
}

/* ---- Writing ---- */

struct report {
    const struct snapshot *snapshot;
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

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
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
    struct stat stream;

    if (stat(path, &file) != 0) {
        const int error = errno;
        const bool is_absent = error == ENOENT && lstat(path, &file) != 0;
        return is_absent ? replace(path, NULL, report) : error;
    }
    /* Such as /dev/stdout when that is a log, which must not be replaced. */
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &stream) == 0 && same_file(&file, &stream))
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
        is_stderr(path) ? write_to(STDERR_FILENO, report) : write_to_path(path, report);

    const int raised = error == EPIPE ? SIGPIPE : SIGXFSZ;
    (void)sigdelset(&signals, error == EPIPE ? SIGXFSZ : SIGPIPE);
    if ((error == EPIPE || error == EFBIG) && !sigismember(&pending, raised))
        (void)sigtimedwait(&signals, NULL, &at_once);
    (void)pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return error;
}

/* A wrapper script or an idle parent must not bury the report of the process that did the work. */
static bool would_bury_another(const struct destination *destination, enum occasion occasion,
                               const char *path)
{
    const struct stat *seen = &destination->last_seen;
    struct stat file;

    if (is_stderr(path))
        return occasion == UNATTENDED_IN_CHILD;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) &&
           !(same_file(&file, seen) && file.st_mtim.tv_sec == seen->st_mtim.tv_sec &&
             file.st_mtim.tv_nsec == seen->st_mtim.tv_nsec);
}

int spk_destination_write(struct destination *destination, enum occasion occasion, uint64_t elapsed)
{
    static struct snapshot snapshot;
    static char path[PATH_MAX];
    int error =
        expand(path, destination->pattern) ? spk_snapshot_take(&snapshot, elapsed) : ENAMETOOLONG;

    if (!error) {
        if (occasion == ON_REQUEST || waits_in(&snapshot.totals) > 0 ||
            !would_bury_another(destination, occasion, path)) {
            const struct report report = {&snapshot, is_json(path) ? spk_put_json : spk_put_table};
            error = write_without_signals(path, &report);
            if (!error)
                (void)stat(path, &destination->last_seen);
        }
        spk_snapshot_release(&snapshot);
    }
    if (error && (occasion == ON_REQUEST || !destination->is_failing))
        spk_log("cannot write the contention report to %.*s: %s", 800, path, strerror(error));
    destination->is_failing = error != 0;
    return error;
}
