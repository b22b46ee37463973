#include "save.h"

#include "../common.h"
#include "../render/fields.h"
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CANNOT_SAVE "cannot save the report in %s: %s"

static const char *draft_name(void)
{
    return formatted(".spinpark-%d.tmp", (int)getpid());
}

static int create_draft(int directory)
{
    (void)unlinkat(directory, draft_name(), 0);
    return openat(directory, draft_name(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

/* A pipe that nobody reads fails instead of blocking. */
static int open_in_place(const char *path)
{
    const int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0 || fcntl(fd, F_SETFL, 0) != 0)
        fail(CANNOT_SAVE, path, strerror(errno));
    return fd;
}

/* Such as /dev/stdout when that is a log, which must not be replaced. -1 if it is neither. */
static int copy_standard_stream(const struct stat *file)
{
    struct stat stream;

    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &stream) == 0 && stream.st_dev == file->st_dev &&
            stream.st_ino == file->st_ino)
            return fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return -1;
}

struct output_file prepare_output(const char *path)
{
    struct output_file output = {path, -1, -1, NULL};
    struct stat file;
    const char *target = path;

    if (stat(path, &file) == 0) {
        output.stream = copy_standard_stream(&file);
        if (output.stream < 0 && !S_ISREG(file.st_mode))
            output.stream = open_in_place(path);
        if (output.stream >= 0)
            return output;
        /* A symbolic link stays, and the file that it leads to is replaced. */
        if (access(path, W_OK) != 0 || !(target = realpath(path, NULL)))
            fail(CANNOT_SAVE, path, strerror(errno));
    } else if (errno != ENOENT || path[strlen(path) - 1] == '/' || lstat(path, &file) == 0) {
        fail(CANNOT_SAVE, path, strerror(errno));
    }

    output.name = basename(formatted("%s", target));
    output.directory = open(dirname(formatted("%s", target)), O_PATH | O_DIRECTORY | O_CLOEXEC);
    const int draft = output.directory < 0 ? -1 : create_draft(output.directory);
    if (draft < 0)
        fail(CANNOT_SAVE, path, strerror(errno));
    (void)close(draft);
    (void)unlinkat(output.directory, draft_name(), 0);
    return output;
}

/* Returns 0 or an error number. */
static int write_and_close(int fd, const json_t *report)
{
    FILE *stream = fdopen(fd, "w");

    if (!stream)
        return errno;
    const int error = print_json(stream, report) ? 0 : errno;
    return fclose(stream) != 0 && !error ? errno : error;
}

static int replace(const struct output_file *output, const json_t *report)
{
    const int draft = create_draft(output->directory);
    struct stat old;

    if (draft < 0)
        return errno;
    if (fstatat(output->directory, output->name, &old, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISREG(old.st_mode))
        (void)fchmod(draft, old.st_mode & 0777);

    int error = write_and_close(draft, report);
    if (!error && renameat(output->directory, draft_name(), output->directory, output->name) != 0)
        error = errno;
    if (error)
        (void)unlinkat(output->directory, draft_name(), 0);
    return error;
}

bool save_report(const struct output_file *output, const json_t *report)
{
    const int error =
        output->stream >= 0 ? write_and_close(output->stream, report) : replace(output, report);

    if (error)
        spk_log(CANNOT_SAVE, output->path, strerror(error));
    return !error;
}
