#include "owners.h"

#include "stuck.h"
#include "wait/slow_path.h"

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

void spk_owner_acquired(const volatile void *lock)
{
    if (sanitizer_acquire)
        sanitizer_acquire(lock);
    if (arch_load(&spk_slow_path) & SLOW_HOLDERS)
        spk_stuck_note_holder(lock);
}

void spk_owner_releasing(const volatile void *lock)
{
    if (arch_load(&spk_slow_path) & SLOW_HOLDERS)
        spk_stuck_forget_holder(lock);
    if (sanitizer_release)
        sanitizer_release(lock);
}

void spk_detect_sanitizer(void)
{
    spk_slow_path_set(SLOW_SANITIZER, sanitizer_acquire != NULL);
}
