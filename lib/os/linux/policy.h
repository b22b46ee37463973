/* The calling thread's scheduling policy. Each thread asks the kernel about once a millisecond. */
#ifndef SPK_LINUX_POLICY_H
#define SPK_LINUX_POLICY_H

#include <stdbool.h>

bool spk_os_has_deadline_policy(void);

/* That one, SCHED_FIFO or SCHED_RR. */
bool spk_os_is_real_time(void);

#endif
