/* Tells each hand-over to those who track owners: race checkers and the stuck-lock report. */
#ifndef SPK_OWNERS_H
#define SPK_OWNERS_H

#ifdef SPINPARK_INSTRUMENTED
#define IS_INSTRUMENTED 1
#else
#define IS_INSTRUMENTED 0
#endif

/* Race checkers are to take a word as atomic, and a release of it to precede each later acquire. */
void spk_checkers_exempt(const volatile void *word);
void spk_checkers_acquire(const volatile void *word);
void spk_checkers_release(const volatile void *word);

/* Called after taking the lock, and before releasing it. Both keep errno. */
void spk_owner_acquired(const volatile void *lock, const void *call_site);
void spk_owner_releasing(const volatile void *lock);

/* The lock at this address is being initialised or destroyed. */
void spk_owner_forget(const volatile void *lock);

/* Drops SLOW_SANITIZER unless ThreadSanitizer, Helgrind or DRD is watching, as is assumed at first.
 */
void spk_detect_sanitizer(void);

#endif
