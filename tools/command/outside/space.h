/* The memory of a process or of a core file, and what is mapped in it. None of it is trusted. */
#ifndef SPK_COMMAND_SPACE_H
#define SPK_COMMAND_SPACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* The kernel adds this to the path of a mapped file. */
#define DELETED " (deleted)"

struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t device; /* these two are 0 in a core file */
    uint64_t inode;
    bool may_execute; /* a core file does not say, so there both are true of any mapped file */
    bool may_be_shared;
    char *path; /* "" if it has none */
};

/* The part of a core file that holds a range of memory. */
struct segment {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
};

struct space {
    pid_t task;            /* one of its threads, or 0 for a core file */
    int memory;            /* /proc/PID/mem, or the core file */
    const char *core_path; /* or NULL */
    struct mapping *mappings;
    size_t mapping_count;
    struct segment *segments;
    size_t segment_count;
};

/* These return false with errno set. */
bool open_space(struct space *space, pid_t task);
bool read_mappings(struct space *space);

void close_space(struct space *space);

/* Returns how many bytes could be read before the first that could not. */
size_t read_some(const struct space *space, uint64_t address, void *bytes, size_t size);

static inline bool read_memory(const struct space *space, uint64_t address, void *bytes,
                               size_t size)
{
    return read_some(space, address, bytes, size) == size;
}

/* Or NULL. */
const struct mapping *mapping_at(const struct space *space, uint64_t address);

/* Opens a path that a program chose, unless it leads to a device or a pipe. Or returns -1. */
int open_regular_file(const char *path);

#endif
