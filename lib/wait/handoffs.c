#include "handoffs.h"

struct handoff spk_handoffs[1 << HANDOFF_INDEX_BITS] LINE_ALIGNED;
RACES_BY_DESIGN(spk_handoffs);

void spk_handoffs_after_fork(void)
{
    /* Reading first spares the child a copy of pages in which nothing changes. */
    for (int i = 0; i < 1 << HANDOFF_INDEX_BITS; i++)
        if (spk_handoffs[i].requested || spk_handoffs[i].lasts)
            spk_handoffs[i].requested = spk_handoffs[i].lasts = 0;
}
