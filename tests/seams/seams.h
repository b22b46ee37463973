/*
 * The hooks behind this directory's arch.h. A harness that compiles the library against it defines
 * these and lib/os/os.h, and so decides what every shared access returns and when it happens.
 */
#ifndef TESTS_SEAMS_H
#define TESTS_SEAMS_H

#include <stddef.h>
#include <stdint.h>

enum seam_order {
    SEAM_RELAXED,
    SEAM_ACQUIRE,
    SEAM_RELEASE
};

enum seam_operation {
    SEAM_CAS, /* stores the operand if the cell holds `expected` */
    SEAM_EXCHANGE,
    SEAM_OR,
    SEAM_ADD
};

struct seam_change {
    enum seam_operation operation;
    enum seam_order order;
    uint64_t operand;
    uint64_t expected;
};

/* `size` is 4 or 8. */
uint64_t seam_load(const volatile void *cell, size_t size);
void seam_store(volatile void *cell, size_t size, uint64_t value, enum seam_order order);

/* One indivisible read-modify-write. Returns what the cell held before. */
uint64_t seam_update(volatile void *cell, size_t size, const struct seam_change *change);

/* The same as a load and a store, which no preemption separates but another CPU's write may. */
uint64_t seam_update_unlocked(volatile void *cell, size_t size, const struct seam_change *change);

void seam_prefetch_for_write(const volatile void *cell);
void seam_fence(void);
void seam_relax(void);

/* ---- For implementing the hooks ---- */

static inline uint64_t seam_peek(const volatile void *cell, size_t size)
{
    return size == 4 ? *(const volatile uint32_t *)cell : *(const volatile uint64_t *)cell;
}

static inline void seam_poke(volatile void *cell, size_t size, uint64_t value)
{
    if (size == 4)
        *(volatile uint32_t *)cell = (uint32_t)value;
    else
        *(volatile uint64_t *)cell = value;
}

/* What a cell that held `old` holds after the change. */
static inline uint64_t seam_changed(uint64_t old, const struct seam_change *change)
{
    switch (change->operation) {
    case SEAM_CAS:
        return old == change->expected ? change->operand : old;
    case SEAM_OR:
        return old | change->operand;
    case SEAM_ADD:
        return old + change->operand;
    default:
        return change->operand;
    }
}

#endif
