/*
 * Where each lock was initialised, kept in case it is ever waited for. A program may make millions,
 * so what finds no room is forgotten.
 */
#ifndef SPK_PROFILE_ORIGINS_H
#define SPK_PROFILE_ORIGINS_H

#include <stdint.h>

void spk_origin_note(uintptr_t lock, const void *call_site);
void spk_origin_forget(uintptr_t lock);

/* A stack, or 0 if it is not known. */
uint32_t spk_origin_of(uintptr_t lock);

#endif
