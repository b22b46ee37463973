/* Tells each hand-over to those who track owners: ThreadSanitizer and the stuck-lock report. */
#ifndef SPK_OWNERS_H
#define SPK_OWNERS_H

/* Called after taking the lock, and before releasing it. Both keep errno. */
void spk_owner_acquired(const volatile void *lock);
void spk_owner_releasing(const volatile void *lock);

/* Drops SLOW_SANITIZER if the program has none. Until then it is assumed. */
void spk_detect_sanitizer(void);

#endif
