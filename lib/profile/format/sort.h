/* As qsort(), which may call malloc: a program can exit from inside that. */
#ifndef SPK_PROFILE_SORT_H
#define SPK_PROFILE_SORT_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline int order(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* Shell's method, for items of up to 512 bytes. */
static inline void sort(void *items, size_t count, size_t size,
                        int (*compare)(const void *, const void *))
{
    uint64_t item[64];

    for (size_t gap = count / 2; gap > 0; gap = gap == 2 ? 1 : gap * 5 / 11) {
        for (size_t next = gap; next < count; next++) {
            char *at = (char *)items + next * size;

            memcpy(item, at, size);
            for (size_t i = next; i >= gap && compare(item, at - gap * size) < 0; i -= gap) {
                memcpy(at, at - gap * size, size);
                at -= gap * size;
            }
            memcpy(at, item, size);
        }
    }
}

#endif
