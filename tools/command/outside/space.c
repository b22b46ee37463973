#include "space.h"

#include "../common.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct mapping parse_mapping(char *line)
{
    struct mapping mapping = {.start = strtoull(line, &line, 16)};

    mapping.end = strtoull(line + 1, &line, 16);
    mapping.may_execute = line[3] == 'x';
    mapping.may_be_shared = line[4] == 's';
    mapping.offset = strtoull(line + 5, &line, 16);
    mapping.device = strtoull(line, &line, 16) << 32;
    mapping.device |= strtoull(line + 1, &line, 16);
    mapping.inode = strtoull(line, &line, 10);
    line += strspn(line, " ");
    mapping.path = formatted("%.*s", (int)strcspn(line, "\n"), line);
    return mapping;
}

static void forget_mappings(struct space *space)
{
    for (size_t i = 0; i < space->mapping_count; i++)
        free(space->mappings[i].path);
    free(space->mappings);
    space->mappings = NULL;
    space->mapping_count = 0;
}

bool read_mappings(struct space *space)
{
    char path[64];
    char *line = NULL;
    size_t room = 0;

    (void)snprintf(path, sizeof path, "/proc/%d/maps", (int)space->task);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    forget_mappings(space);
    while (getline(&line, &room, file) > 0)
        APPEND(space->mappings, space->mapping_count, parse_mapping(line));
    free(line);
    (void)fclose(file);
    return true;
}

bool open_space(struct space *space, pid_t task)
{
    char path[64];

    (void)snprintf(path, sizeof path, "/proc/%d/mem", (int)task);
    *space = (struct space){.task = task, .memory = open(path, O_RDONLY | O_CLOEXEC)};
    return space->memory >= 0 && read_mappings(space);
}

void close_space(struct space *space)
{
    forget_mappings(space);
    free(space->segments);
    if (space->memory >= 0)
        (void)close(space->memory);
}

/* Mappings and segments both begin with their range. */
static int compare_with_range(const void *key, const void *element)
{
    const uint64_t address = *(const uint64_t *)key;
    const uint64_t *range = element;
    return address < range[0] ? -1 : address >= range[1];
}

const struct mapping *mapping_at(const struct space *space, uint64_t address)
{
    if (!space->mappings)
        return NULL;
    return bsearch(&address, space->mappings, space->mapping_count, sizeof *space->mappings,
                   compare_with_range);
}

static ssize_t read_segment(const struct space *space, uint64_t address, void *bytes, size_t size)
{
    const struct segment *segment = bsearch(&address, space->segments, space->segment_count,
                                            sizeof *segment, compare_with_range);
    if (!segment)
        return 0;
    return pread(space->memory, bytes,
                 size < segment->end - address ? size : segment->end - address,
                 (off_t)(segment->offset + (address - segment->start)));
}

size_t read_some(const struct space *space, uint64_t address, void *bytes, size_t size)
{
    size_t done = 0;

    for (ssize_t length = 1; done < size && length > 0; done += length > 0 ? (size_t)length : 0)
        length =
            space->task
                ? pread(space->memory, (char *)bytes + done, size - done, (off_t)(address + done))
                : read_segment(space, address + done, (char *)bytes + done, size - done);
    return done;
}

int open_regular_file(const char *path)
{
    struct stat file;

    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
}
