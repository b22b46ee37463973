#include "save.h"

#include "cells.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct draft {
    char name[32];
    int fd;
};

static struct draft create_draft(const struct save_place *place)
{
    struct draft draft;
    struct stat old;
    const bool replaces = fstatat(place->directory, place->name, &old, AT_SYMLINK_NOFOLLOW) == 0 &&
                          S_ISREG(old.st_mode);

    (void)snprintf(draft.name, sizeof draft.name, ".spinpark-%d.tmp", (int)getpid());
    (void)unlinkat(place->directory, draft.name, 0);
    draft.fd = openat(place->directory, draft.name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                      replaces ? 0600 : 0666);
    if (draft.fd >= 0 && replaces)
        (void)fchmod(draft.fd, old.st_mode & 0777);
    return draft;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Such as /dev/stdout when that is a log, which must not be replaced. -1 if it is neither. */
static int copy_standard_stream(const struct stat *file)
{
    struct stat stream;

    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &stream) == 0 && is_same_file(&stream, file))
            return fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return -1;
}

/* Splits the path in `name`. */
static int open_directory(struct save_place *place)
{
    char *name = place->name + (spk_base_name(place->name) - place->name);
    const char initial = *name;

    *name = '\0';
    place->directory =
        open(name == place->name ? "." : place->name, O_PATH | O_DIRECTORY | O_CLOEXEC);
    *name = initial;
    memmove(place->name, name, strlen(name) + 1);
    if (place->directory < 0)
        return errno;

    const struct draft draft = create_draft(place);
    if (draft.fd < 0)
        return errno;
    (void)close(draft.fd);
    (void)unlinkat(place->directory, draft.name, 0);
    return 0;
}

int spk_save_open(struct save_place *place, const char *path)
{
    struct text name = spk_text_in(place->name, sizeof place->name);
    struct stat file;
    struct stat link;

    place->stream = place->directory = -1;
    spk_text_add(&name, "%s", path);
    if (stat(path, &file) != 0) {
        const int error = errno;
        const bool is_absent = error == ENOENT && *spk_base_name(path) && lstat(path, &link) != 0;
        return is_absent ? open_directory(place) : error;
    }
    if ((place->stream = copy_standard_stream(&file)) >= 0)
        return 0;
    if (!S_ISREG(file.st_mode)) {
        /* A pipe that nobody reads fails instead of blocking. */
        place->stream = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
        return place->stream < 0 || fcntl(place->stream, F_SETFL, 0) != 0 ? errno : 0;
    }
    if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0 || lstat(path, &link) != 0)
        return errno;
    /* A symbolic link stays, and the file that the kernel let it lead to is replaced. */
    if (S_ISLNK(link.st_mode) && (!realpath(path, place->name) || lstat(place->name, &link) != 0))
        return errno;
    return strcmp(path, place->name) == 0 || is_same_file(&link, &file) ? open_directory(place)
                                                                        : EAGAIN;
}

static int write_to(int fd, report_writer *write, const void *report)
{
    static struct output output; /* the caller's stack may be small */

    output = (struct output){.fd = fd};
    write(&output, report);
    return spk_output_flush(&output);
}

int spk_save(const struct save_place *place, report_writer *write, const void *report)
{
    if (place->directory < 0)
        return write_to(place->stream, write, report);

    const struct draft draft = create_draft(place);
    if (draft.fd < 0)
        return errno;
    int error = write_to(draft.fd, write, report);
    if (close(draft.fd) != 0 && !error && errno != EINTR)
        error = errno;
    if (!error && renameat(place->directory, draft.name, place->directory, place->name) != 0)
        error = errno;
    if (error)
        (void)unlinkat(place->directory, draft.name, 0);
    return error;
}

void spk_save_close(const struct save_place *place)
{
    if (place->stream >= 0 || place->directory >= 0)
        (void)close(place->stream >= 0 ? place->stream : place->directory);
}
