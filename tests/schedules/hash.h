#ifndef SCHEDULES_HASH_H
#define SCHEDULES_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    __extension__ const unsigned __int128 product =
        (unsigned __int128)(hash ^ word ^ UINT64_C(0xD1B54A32D192ED03)) *
        UINT64_C(0x9E3779B97F4A7C15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Reads whole 8-byte words, so up to 7 bytes past `size`. */
static inline uint64_t hash_bytes(const void *bytes, size_t size)
{
    uint64_t hash = size;
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word;
        memcpy(&word, (const char *)bytes + at, sizeof word);
        hash = hash_mix(hash_mix(hash, 0), word);
    }
    return hash_mix(hash, 0);
}

#endif
