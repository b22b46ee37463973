#include "care.h"

#include "bits.h"
#include "detour.h"
#include "stuck.h"

/* ThreadSanitizer cannot see into a library built without it, so tell it about each hand-over. */
#if defined(__GNUC__) && defined(__ELF__)
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the runtime's names */
extern void __tsan_acquire(const volatile void *address) EXPORTED __attribute__((weak));
extern void __tsan_release(const volatile void *address) EXPORTED __attribute__((weak));
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#define sanitizer_acquire __tsan_acquire
#define sanitizer_release __tsan_release
#endif

/* When the library itself is instrumented, the annotations would hide a missing ordering. */
#if !defined(sanitizer_acquire) || defined(SPINPARK_INSTRUMENTED)
#undef sanitizer_acquire
#undef sanitizer_release
static void (*sanitizer_acquire)(const volatile void *address);
static void (*sanitizer_release)(const volatile void *address);
#endif

volatile uint32_t spk_care LINE_ALIGNED = CARE_ATOMIC_RELEASE | CARE_SANITIZER;

volatile uint32_t spk_detours[DETOUR_CELLS] LINE_ALIGNED;

static bool release_is_carefree(void)
{
    arch_fence(); /* pairs with itself, so the last of two racing setters sees the other's change */
    return !(arch_load(&spk_care) & CARE_ON_RELEASE);
}

void spk_care_set(uint32_t reason, bool applies)
{
    bool carefree;

    set_flag(&spk_care, reason, applies);
    do {
        carefree = release_is_carefree();
        for (size_t i = 0; i < DETOUR_CELLS; i++)
            set_flag(&spk_detours[i], DETOUR_NONE, carefree);
    } while (carefree != release_is_carefree());
}

void spk_care_acquired(const volatile void *lock)
{
    if (sanitizer_acquire)
        sanitizer_acquire(lock);
    if (arch_load(&spk_care) & CARE_HOLDERS)
        spk_stuck_note_holder(lock);
}

void spk_care_releasing(const volatile void *lock)
{
    if (arch_load(&spk_care) & CARE_HOLDERS)
        spk_stuck_forget_holder(lock);
    if (sanitizer_release)
        sanitizer_release(lock);
}

void spk_care_after_fork(void)
{
    arch_store(&spk_care, arch_load(&spk_care) % CARE_KEPT_LOCKS);
}

void spk_care_detect_sanitizer(void)
{
    spk_care_set(CARE_SANITIZER, sanitizer_acquire != NULL);
}
