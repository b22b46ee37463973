/*
 * Lets --weaken=FILE:LINE take the fence on that line of the library away, or make the acquire or
 * release there relaxed. orderings.sh tries every such line.
 */
#ifndef SCHEDULES_ORDERINGS_H
#define SCHEDULES_ORDERINGS_H

#include "arch.h"

bool is_weakened(const char *file_and_line);

#define LINE_AS_TEXT(line) LINE_QUOTED(line)
#define LINE_QUOTED(line)  #line

#define UNLESS_WEAKENED(ordered, relaxed)                                                          \
    (is_weakened(__FILE__ ":" LINE_AS_TEXT(__LINE__)) ? (relaxed) : (ordered))

#define arch_fence() UNLESS_WEAKENED(arch_fence(), (void)0)

#define arch_cas_acquire(...) UNLESS_WEAKENED(arch_cas_acquire(__VA_ARGS__), arch_cas(__VA_ARGS__))
#define arch_cas_release(...) UNLESS_WEAKENED(arch_cas_release(__VA_ARGS__), arch_cas(__VA_ARGS__))
#define arch_store_release(...)                                                                    \
    UNLESS_WEAKENED(arch_store_release(__VA_ARGS__), arch_store(__VA_ARGS__))
#define arch_exchange_release(cell, value)                                                         \
    UNLESS_WEAKENED(arch_exchange_release(cell, value),                                            \
                    seam_fetch(cell, SEAM_EXCHANGE, value, SEAM_RELAXED))
#define arch_load_and_clear_acquire(cell)                                                          \
    UNLESS_WEAKENED(arch_load_and_clear_acquire(cell),                                             \
                    seam_fetch(cell, SEAM_EXCHANGE, 0, SEAM_RELAXED))
#define arch_test_and_set_acquire(cell)                                                            \
    UNLESS_WEAKENED(arch_test_and_set_acquire(cell),                                               \
                    !(seam_fetch(cell, SEAM_OR, 1, SEAM_RELAXED) & 1U))

/* The library's own name for it would be a full fence here, which is more than it promises. */
#include "os/cell.h"

void seam_light_fence(void);

#ifdef ARCH_ONLY_LOADS_AND_CLEARS /* whose updates are plain stores, and whose fences are all full \
                                   */
#define light_fence() UNLESS_WEAKENED(seam_fence(), (void)0)
#else
#define light_fence() UNLESS_WEAKENED(seam_light_fence(), (void)0)
#endif

#endif
