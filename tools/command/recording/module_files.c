#include "module_files.h"

#include "../common.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Two builds can begin alike if they have no build id. */
static struct kept_file {
    uint64_t key;
    int fd;
} * kept;

static size_t kept_count;
static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;

static bool is_unchanged(int fd, const struct module_record *record)
{
    char first_bytes[FINGERPRINT_BYTES];

    return pread(fd, first_bytes, sizeof first_bytes, 0) == (ssize_t)sizeof first_bytes &&
           fingerprint_of(first_bytes) == record->fingerprint;
}

/* The program chose the path, so it may lead to a device, which even opening could disturb. */
static int open_if_unchanged(const char *path, const struct module_record *record)
{
    struct stat file;

    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return -1;
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0 || is_unchanged(fd, record))
        return fd;
    (void)close(fd);
    return -1;
}

/* While its process lives, /proc leads into another root directory and to a deleted file. */
static int open_through_process(const struct module_record *record)
{
    char *directory = formatted("/proc/%" PRIu32, record->process);
    char *paths[] = {formatted("%s/root/%s", directory, record->path),
                     formatted("%s/exe", directory),
                     formatted("%s/map_files/%" PRIx64 "-*", directory, record->start)};
    glob_t found = {0};
    int fd = open_if_unchanged(paths[0], record);

    if (fd < 0)
        fd = open_if_unchanged(paths[1], record);
    if (fd < 0 && glob(paths[2], 0, NULL, &found) == 0)
        fd = open_if_unchanged(found.gl_pathv[0], record);
    globfree(&found);
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        free(paths[i]);
    free(directory);
    return fd;
}

static int find_kept(uint64_t key)
{
    int fd = -1;

    (void)pthread_mutex_lock(&guard);
    for (size_t i = 0; i < kept_count; i++)
        fd = kept[i].key == key ? kept[i].fd : fd;
    (void)pthread_mutex_unlock(&guard);
    return fd;
}

int module_file(const struct module_record *record)
{
    struct kept_file file = {hash_of_text(record->fingerprint, record->path), -1};

    if ((file.fd = find_kept(file.key)) >= 0)
        return is_unchanged(file.fd, record) ? file.fd : -1;
    if ((file.fd = open_if_unchanged(record->path, record)) < 0 &&
        (file.fd = open_through_process(record)) < 0)
        return -1;
    (void)pthread_mutex_lock(&guard);
    APPEND(kept, kept_count, file);
    (void)pthread_mutex_unlock(&guard);
    return file.fd;
}
