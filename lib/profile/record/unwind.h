/*
 * Takes the calling thread's stack. It never faults, locks or allocates, whatever the stack holds:
 * a frame that has no rule, or that leads to unreadable memory, ends it. The compilers' unwinders
 * promise none of that.
 */
#ifndef SPK_PROFILE_UNWIND_H
#define SPK_PROFILE_UNWIND_H

#include "profile/format/recording.h"

/*
 * The calls from the one that returns to `call_site` outwards. Returns their number, from 1 to
 * `most`. A frame that has been seen before takes a few nanoseconds.
 */
uint32_t spk_unwind(const void *call_site, place_t *frames, uint32_t most);

#endif
