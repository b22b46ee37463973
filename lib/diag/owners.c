#include "owners.h"

#include "base/checkers.h"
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

#ifndef sanitizer_acquire
static void (*sanitizer_acquire)(const volatile void *address);
static void (*sanitizer_release)(const volatile void *address);
#endif

static bool is_checked(void)
{
    return (arch_load(&spk_slow_path) & SLOW_SANITIZER) != 0;
}

/* A lock need not have been initialised by a call, so any use may be the first that is seen. */
void spk_checkers_exempt(const volatile void *word)
{
    (void)checkers_ignore(word, sizeof(uint32_t));
}

void spk_checkers_acquire(const volatile void *word)
{
    if (sanitizer_acquire)
        sanitizer_acquire(word);
    spk_checkers_exempt(word);
    checkers_acquire(word);
}

void spk_checkers_release(const volatile void *word)
{
    spk_checkers_exempt(word);
    checkers_release(word);
    if (sanitizer_release)
        sanitizer_release(word);
}

void spk_owner_acquired(const volatile void *lock, const void *call_site)
{
    if (is_checked())
        spk_checkers_acquire(lock);
    if (arch_load(&spk_slow_path) & SLOW_HOLDERS)
        spk_stuck_note_holder(lock, call_site);
}

void spk_owner_releasing(const volatile void *lock)
{
    spk_stuck_forget_holder(lock);
    if (is_checked())
        spk_checkers_release(lock);
}

void spk_owner_forget(const volatile void *lock)
{
    spk_stuck_forget_holder(lock);
    if (is_checked())
        checkers_forget(lock);
}

void spk_detect_sanitizer(void)
{
    const bool has_checker = checkers_ignore(&spk_slow_path, sizeof spk_slow_path);
    /* Where the library itself is instrumented, annotations would hide a missing ordering. */
    spk_slow_path_set(SLOW_SANITIZER, has_checker || (sanitizer_acquire && !IS_INSTRUMENTED));
}
