/* The calling thread's scheduling policy. */
#ifndef SPK_LINUX_POLICY_H
#define SPK_LINUX_POLICY_H

#include <stdbool.h>

/* Each thread asks the kernel about once a millisecond. */
bool spk_os_has_deadline_policy(void);

/* That one, SCHED_FIFO or SCHED_RR. It asks every 67 ms, or an idle pool would pay at each job. */
bool spk_os_is_real_time(void);

#endif
