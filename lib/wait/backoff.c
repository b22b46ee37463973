#include "backoff.h"

#include "base/checkers.h"
#include "os/os.h"
#include "yield.h"

struct backoff spk_backoffs[SHARDS] LINE_ALIGNED;
RACES_BY_DESIGN(spk_backoffs);

void spk_backoff_judge(struct backoff *backoff, uint64_t polled_at)
{
    /* A poll that sees a release has fetched the line. The second reading times the clock. */
    const uint64_t now = spk_os_now();
    const uint64_t clock_cost = min_u64(spk_os_now() - now, now - polled_at);
    const uint64_t transfer = min_u64(now - polled_at - clock_cost, LONGEST_TRANSFER);
    const uint32_t elapsed = (uint32_t)now - arch_load(&backoff->judged_at);
    const uint32_t level = arch_load(&backoff->level);

    if (elapsed < transfer * BOUNCING_TRANSFERS * arch_load(&backoff->collisions)) {
        arch_store(&backoff->backoff_waits, 1U << level);
        /* Starting over gives the rival its turn to back off. */
        arch_store(&backoff->level, (level + 1) % BACKOFF_LEVELS);
    } else if (level > 0) {
        arch_store(&backoff->level, level - 1);
    }
    arch_store(&backoff->judged_at, (uint32_t)now);
    arch_store(&backoff->collisions, 0);
    spk_yield_note_contender(now);
}
