/* Sorts pointers without malloc, which qsort() may call: a program can exit from inside it. */
#ifndef SPK_PROFILE_SORT_H
#define SPK_PROFILE_SORT_H

#include <stdbool.h>
#include <stddef.h>

/* Shell's method. */
static inline void sort(void **items, size_t count, bool (*precedes)(const void *, const void *))
{
    for (size_t gap = count / 2; gap > 0; gap = gap == 2 ? 1 : gap * 5 / 11) {
        for (size_t next = gap; next < count; next++) {
            void *item = items[next];
            size_t at = next;
            for (; at >= gap && precedes(item, items[at - gap]); at -= gap)
                items[at] = items[at - gap];
            items[at] = item;
        }
    }
}

#endif
