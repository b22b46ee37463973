/* Replaces malloc with one that takes a lock. The including file defines how. */
#ifndef TESTS_LOCKING_MALLOC_H
#define TESTS_LOCKING_MALLOC_H

#include "check.h"

#include <string.h>

#define BLOCK_HEADER 16

static void lock_heap(void);
static void unlock_heap(void);

/* Never reuses memory, so every block is zeroed. Its size lies just before it. */
static void *allocate(size_t size)
{
    static char heap[64 << 20] __attribute__((aligned(BLOCK_HEADER)));
    static size_t heap_used;

    lock_heap();
    char *block = heap + heap_used + BLOCK_HEADER;
    heap_used += BLOCK_HEADER + (size + BLOCK_HEADER - 1) / BLOCK_HEADER * BLOCK_HEADER;
    CHECK(heap_used <= sizeof heap);
    unlock_heap();
    memcpy(block - BLOCK_HEADER, &size, sizeof size);
    return block;
}

void *malloc(size_t size)
{
    return allocate(size);
}

void *calloc(size_t count, size_t size)
{
    return allocate(count * size);
}

void *realloc(void *old, size_t size)
{
    size_t old_size = 0;
    if (!old)
        return allocate(size);
    memcpy(&old_size, (char *)old - BLOCK_HEADER, sizeof old_size);
    return memcpy(allocate(size), old, old_size < size ? old_size : size);
}

#endif
