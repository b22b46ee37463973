#include "mappings.h"

#include "profile/format/shared.h"

#define MOST_MAPPINGS 1024

static struct mapping {
    uintptr_t start; /* 0 if unused */
    uintptr_t end;   /* 0 until it is complete */
    uint64_t first_id;
} mappings[MOST_MAPPINGS];

static size_t used;

static void add(uintptr_t from, uintptr_t to, uint64_t first_id)
{
    for (size_t i = 0; i < MOST_MAPPINGS; i++) {
        if (LOAD(mappings[i].start) || !CLAIM(mappings[i].start, 0, from))
            continue;
        STORE(mappings[i].first_id, first_id);
        PUBLISH(mappings[i].end, to); /* pairs with the searches */
        for (size_t seen; (seen = LOAD(used)) <= i && !CLAIM(used, seen, i + 1);)
            continue;
        return;
    }
}

void spk_mapping_note(uintptr_t start, size_t length, uint64_t first_id)
{
    const uintptr_t end = start + length;

    for (struct mapping *each = mappings; each < mappings + LOAD(used); each++) {
        const uintptr_t old_end = OBSERVE(each->end);
        const uintptr_t old_start = LOAD(each->start);
        const uint64_t old_id = LOAD(each->first_id);

        if (old_end <= start || old_start >= end || !CLAIM(each->end, old_end, 0))
            continue;
        PUBLISH(each->start, 0); /* pairs with add() */
        if (old_start < start)
            add(old_start, start, old_id);
        if (old_end > end)
            add(end, old_end, old_id + (end - old_start));
    }
    if (first_id)
        add(start, end, first_id);
}

uint64_t spk_shared_id(uintptr_t address)
{
    for (const struct mapping *each = mappings; each < mappings + LOAD(used); each++)
        if (address < OBSERVE(each->end) && address >= LOAD(each->start))
            return LOAD(each->first_id) + (address - LOAD(each->start));
    return 0;
}
