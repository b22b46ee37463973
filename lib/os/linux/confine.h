/* For a process that installs a seccomp filter, which may kill for any call that libc's locks lack.
 */
#ifndef SPK_LINUX_CONFINE_H
#define SPK_LINUX_CONFINE_H

#include <stdbool.h>
#include <stdint.h>

/* On return, waiting and waking make only the futex calls that glibc makes too. */
void spk_os_confine(void);

/* Follows that. It waits about a second at most for timed sleeps to end. Later ones only poll. */
void spk_os_forbid_timed_sleeps(void);

bool spk_os_is_confined(void);

/* From then on, spk_os_now() asks the kernel. PR_SET_TSC makes the vDSO's clock fault. */
void spk_os_avoid_vdso(void);

/*
 * The back end brackets every other call with these. The first returns NULL if the call must not be
 * made, and otherwise what to pass to the second.
 */
volatile uint32_t *spk_unusual_call_begin(void);
void spk_unusual_call_end(volatile uint32_t *under_way);

/* Takes the place of the first around a futex wait with a timeout. */
volatile uint32_t *spk_timed_sleep_begin(void);

void spk_unusual_calls_after_fork(void);

#endif
