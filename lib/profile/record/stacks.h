/* Call stacks, each recorded once and then known by its record. 0 means that there was no room. */
#ifndef SPK_PROFILE_STACKS_H
#define SPK_PROFILE_STACKS_H

#include "diag/report_interface.h"

/*
 * Up to `most` frames of the calling thread's stack, from the one that returns to `call_site`
 * outwards, after the taker's call if that is known. `waiting` is what it stands for.
 */
uint32_t spk_stack_capture(const void *call_site, struct taker taker, uint32_t most,
                           uint64_t waiting);

#endif
