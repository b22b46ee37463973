/* Call stacks, each recorded once and then known by its record. 0 means that there was no room. */
#ifndef SPK_PROFILE_STACKS_H
#define SPK_PROFILE_STACKS_H

#include "diag/report_interface.h"

/* Returns false for want of memory. */
bool spk_stacks_start(void);

/*
 * The calling thread's stack from the frame that returns to `call_site` outwards, after the taker's
 * call if that is known. It takes microseconds.
 */
uint32_t spk_stack_capture(const void *call_site, struct taker taker);

/* A stack of that one frame. */
uint32_t spk_stack_of_call(const void *call_site);

#endif
