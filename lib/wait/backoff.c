#include "backoff.h"

#include "base/checkers.h"
#include "os/os.h"

struct backoff spk_backoffs[SHARDS] LINE_ALIGNED;
RACES_BY_DESIGN(spk_backoffs);

bool spk_line_is_bouncing(const volatile uint32_t *word)
{
    const uint64_t before = spk_os_now();
    uint64_t now = spk_os_now();
    const uint64_t longest_hit = now - before + CLOCK_NOISE;
    uint64_t hitting = 0;
    uint64_t missing = 0;

    for (int polls = 0; polls < JUDGING_POLLS; polls++) {
        const uint64_t polled_at = now;
        (void)arch_load(word);
        now = spk_os_now();
        if (now - polled_at > longest_hit)
            missing += now - polled_at - longest_hit;
        else
            hitting += now - polled_at;
    }
    return missing * 100 > hitting * BOUNCING_PERCENT;
}
