/* Test-and-set and exchange, made of compare-and-swap. A port defines ARCH_HAS_* for its own. */
#ifndef SPK_ARCH_FROM_CAS_H
#define SPK_ARCH_FROM_CAS_H

#include "contract.h"

#ifndef ARCH_HAS_TEST_AND_SET
static inline bool arch_test_and_set_acquire(volatile uint32_t *cell)
{
    for (;;) {
        const uint32_t old = arch_load(cell);
        if (old & 1U)
            return false;
        if (arch_cas_acquire(cell, old, old | 1U))
            return true;
    }
}
#endif

#ifndef ARCH_HAS_EXCHANGE
static inline uint32_t arch_exchange_release(volatile uint32_t *cell, uint32_t value)
{
    for (;;) {
        const uint32_t old = arch_load(cell);
        if (arch_cas_release(cell, old, value))
            return old;
    }
}
#endif

#endif
