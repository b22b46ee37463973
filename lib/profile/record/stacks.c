#include "stacks.h"

#include "modules.h"
#include "profile/format/shared.h"
#include "store.h"
#include "unwind.h"

uint32_t spk_stack_capture(const void *call_site, struct taker taker, uint32_t most,
                           uint64_t waiting)
{
    place_t frames[MOST_FRAMES];
    uint32_t depth = 0;

    if (taker.state != TAKER_UNKNOWN)
        frames[depth++] = place_of_call(taker.call_site);
    depth += spk_unwind(call_site, frames + depth, most - depth);

    const uint64_t hash =
        hash_of_frames(mixed(mixed(0, SEED_OF_STACK), taker.state), frames, depth);
    uint32_t index = spk_store_find(hash, STACK_RECORDS);
    if (index)
        return index;
    if (!(index = EARN_RECORD(stacks, waiting))) {
        ADD(spk_recording->head.dropped_stacks, 1);
        return 0;
    }

    struct stack_record *record = &spk_recording->stacks[index];
    memcpy(record->frames, frames, depth * sizeof *frames);
    record->taker = taker.state;
    PUBLISH(record->depth, depth); /* pairs with the copy for a report */
    spk_store_list(hash, index);
    return index;
}
