#include "maps.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LONGEST_LINE 1200

struct maps {
    long fd;
    size_t next;
    size_t end;
    char bytes[256];
    char line[LONGEST_LINE];
};

static void open_maps(struct maps *maps, const char *path)
{
    maps->fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    maps->next = maps->end = 0;
}

static void close_maps(const struct maps *maps)
{
    if (maps->fd >= 0)
        (void)syscall(SYS_close, maps->fd);
}

/* Cuts a line that is too long. */
static bool read_line(struct maps *maps)
{
    for (size_t length = 0; maps->fd >= 0;) {
        if (maps->next == maps->end) {
            const long got = syscall(SYS_read, maps->fd, maps->bytes, sizeof maps->bytes);
            if (got <= 0)
                break;
            maps->next = 0;
            maps->end = (size_t)got;
        }
        const char byte = maps->bytes[maps->next++];
        maps->line[length] = '\0';
        if (byte == '\n')
            return true;
        if (length < LONGEST_LINE - 1)
            maps->line[length++] = byte;
    }
    return false;
}

/* A line starts with "START-END". */
static bool covers(const char *line, uintptr_t address)
{
    char *dash = NULL;
    return address >= strtoull(line, &dash, 16) && address < strtoull(dash + 1, NULL, 16);
}

bool spk_mapped_path(uintptr_t address, char *path, size_t size)
{
    const int saved_errno = errno;
    const char *found = NULL;
    struct maps maps;

    open_maps(&maps, "/proc/self/maps");
    while (!found && read_line(&maps))
        found = covers(maps.line, address) ? strchr(maps.line, '/') : NULL;
    close_maps(&maps);
    if (found) {
        struct text text = spk_text_in(path, size);
        spk_text_add(&text, "%s", found);
    }
    errno = saved_errno;
    return found != NULL;
}

bool spk_process_maps(long process, const char *name)
{
    char path[32];
    struct text text = spk_text_in(path, sizeof path);
    struct maps maps;
    bool found = false;

    spk_text_add(&text, "/proc/%d/maps", (int)process);
    open_maps(&maps, path);
    while (!found && read_line(&maps))
        found = strstr(maps.line, name) != NULL;
    close_maps(&maps);
    return found;
}
