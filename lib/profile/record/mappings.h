/* The memory that this process shares with others, so that all know a lock in it by one id. */
#ifndef SPK_PROFILE_MAPPINGS_H
#define SPK_PROFILE_MAPPINGS_H

#include <stddef.h>
#include <stdint.h>

/* From now on the bytes there have the ids from `first_id` up, or with 0 are private. */
void spk_mapping_note(uintptr_t start, size_t length, uint64_t first_id);

/* 0 unless the address is known to be shared. */
uint64_t spk_shared_id(uintptr_t address);

#endif
