#include "slow_path.h"

#include "base/bits.h"
#include "base/checkers.h"
#include "release_flags.h"

volatile uint32_t spk_slow_path LINE_ALIGNED = SLOW_ATOMIC_RELEASE | SLOW_SANITIZER;

volatile uint32_t spk_detours[DETOUR_CELLS] LINE_ALIGNED;
RACES_BY_DESIGN(spk_detours);

static bool release_is_carefree(void)
{
    arch_fence(); /* pairs with itself, so the last of two racing setters sees the other's change */
    return !(arch_load(&spk_slow_path) & SLOW_ON_RELEASE);
}

void spk_slow_path_set(uint32_t reason, bool applies)
{
    bool carefree;

    set_flag(&spk_slow_path, reason, applies);
    do {
        carefree = release_is_carefree();
        for (size_t i = 0; i < DETOUR_CELLS; i++)
            set_flag(&spk_detours[i], DETOUR_NONE, carefree);
    } while (carefree != release_is_carefree());
}

void spk_slow_path_after_fork(void)
{
    arch_store(&spk_slow_path, arch_load(&spk_slow_path) % SLOW_KEPT_LOCKS);
}
