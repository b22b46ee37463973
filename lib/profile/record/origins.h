/*
 * Where each lock was initialised, kept in case it is ever waited for. A program may make millions,
 * so only a call site's first locks get a whole stack, and what finds no room is forgotten.
 */
#ifndef SPK_PROFILE_ORIGINS_H
#define SPK_PROFILE_ORIGINS_H

#include <stdbool.h>
#include <stdint.h>

void spk_origin_note(uintptr_t lock, bool is_shared, const void *call_site);
void spk_origin_forget(uintptr_t lock);

/* A stack, or 0 if it is not known. */
uint32_t spk_origin_of(uintptr_t lock);

/* Whether it is known to have been made for several processes. */
bool spk_origin_is_shared(uintptr_t lock);

#endif
