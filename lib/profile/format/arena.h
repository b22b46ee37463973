/* Zeroed memory for one report, without malloc. */
#ifndef SPK_PROFILE_ARENA_H
#define SPK_PROFILE_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>

#define ARENA_PIECES 16

struct arena {
    struct {
        void *start;
        size_t size;
    } pieces[ARENA_PIECES];
    size_t count;
    bool has_failed;
};

/* Only the pages that are touched cost anything. NULL if this or an earlier call has failed. */
static inline void *arena_take(struct arena *arena, size_t count, size_t size)
{
    const size_t bytes = (count + 1) * size;
    void *start = arena->has_failed || arena->count == ARENA_PIECES
                      ? MAP_FAILED
                      : mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    arena->has_failed = start == MAP_FAILED;
    if (arena->has_failed)
        return NULL;
    arena->pieces[arena->count].size = bytes;
    return arena->pieces[arena->count++].start = start;
}

static inline void arena_free(struct arena *arena)
{
    for (; arena->count > 0; arena->count--)
        (void)munmap(arena->pieces[arena->count - 1].start, arena->pieces[arena->count - 1].size);
}

#endif
