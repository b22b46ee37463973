#include "destination.h"

#include "base/log.h"
#include "profile/format/shared.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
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
static bool expand(char path[PATH_MAX], const char *pattern, uint32_t process)
{
    struct text text = spk_text_in(path, PATH_MAX);

    for (const char *at = pattern; *at; at++) {
        if (at[0] == '%' && at[1] == 'p')
            spk_text_add(&text, "%u", (unsigned)process);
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
    if (!expand(path, destination->pattern, (uint32_t)getpid()) ||
        stat(path, &destination->last_seen) != 0)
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

static int write_to(const char *path, int stderr_fd, const struct snapshot *snapshot)
{
    static struct save_place place; /* the caller's stack may be small */

    if (is_stderr(path)) {
        place.stream = stderr_fd;
        place.directory = -1;
        return spk_save(&place, spk_put_table, snapshot);
    }
    int error = spk_save_open(&place, path);
    if (!error)
        error = spk_save(&place, is_json(path) ? spk_put_json : spk_put_table, snapshot);
    spk_save_close(&place);
    return error;
}

/* A broken pipe or a file size limit must not kill the program. */
static int write_without_signals(const char *path, int stderr_fd, const struct snapshot *snapshot)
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

    const int error = write_to(path, stderr_fd, snapshot);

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

bool spk_destination_is_stream(const struct destination *destination)
{
    const char *pattern = destination->pattern;
    const mode_t mode = destination->last_seen.st_mode;

    return is_stderr(pattern) || strcmp(pattern, "/dev/stdout") == 0 || (mode && !S_ISREG(mode));
}

bool spk_destination_is_for_all(const struct destination *destination)
{
    for (const char *at = destination->pattern; (at = strchr(at, '%')); at += 1 + (at[1] == '%'))
        if (at[1] == 'p')
            return false;
    return !spk_destination_is_stream(destination);
}

/* It changes whenever a wait begins or ends, and is never 0. */
static uint64_t measure_of(const struct snapshot *snapshot)
{
    return 1 + 2 * waits_in(&snapshot->rows.totals) + snapshot->pending;
}

static bool is_due(const struct destination *destination, enum occasion occasion, const char *path,
                   const struct snapshot *snapshot, bool is_of_all)
{
    if (occasion == ON_REQUEST || (is_of_all && occasion == UNATTENDED))
        return true;
    if (is_of_all)
        return measure_of(snapshot) != snapshot->copy->head.reported;
    return measure_of(snapshot) > 1 || reports_idleness(destination, occasion, path);
}

int spk_destination_write(struct destination *destination, enum occasion occasion,
                          struct reporter reporter)
{
    static struct snapshot snapshot;
    static char path[PATH_MAX];
    const int stderr_fd = find_stderr(destination, occasion);
    const bool is_of_all = destination->is_of_run && spk_destination_is_for_all(destination);
    int error = expand(path, destination->pattern, reporter.process)
                    ? spk_snapshot_take(&snapshot, reporter, is_of_all)
                    : ENAMETOOLONG;

    if (!error && is_due(destination, occasion, path, &snapshot, is_of_all)) {
        error = write_without_signals(path, stderr_fd, &snapshot);
        if (!error)
            (void)stat(path, &destination->last_seen);
        if (is_of_all)
            STORE(reporter.recording->head.reported, measure_of(&snapshot));
    }
    snapshot_release(&snapshot);
    if (error && (occasion == ON_REQUEST || !destination->is_failing))
        spk_log_to(stderr_fd, "cannot write the contention report to %.*s: %s", 800, path,
                   strerror(error));
    destination->is_failing = error != 0;
    return error;
}
