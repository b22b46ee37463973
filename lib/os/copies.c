#include "copies.h"

#include "base/checkers.h"

static struct common own LINE_ALIGNED;
RACES_BY_DESIGN(own);

struct common *volatile spk_common = &own;

static void adopt(struct common *volatile *other)
{
    if ((*other)->is_common) {
        spk_common = *other;
    } else if (*other != spk_common && !spk_common->is_common) {
        spk_common->forks = (uint32_t)max_u64(spk_common->forks, (*other)->forks);
        spk_common->has_rival = (*other)->has_rival = true;
    }
}

static void lend(struct common *volatile *other)
{
    *other = spk_common;
}

/* The first copy that cannot be unloaded lends its data to all, even to those not yet started. */
void spk_meet_other_copies(void)
{
    static bool has_met;

    if (has_met)
        return;
    if (spk_os_visit_copies(adopt) && !spk_common->is_common) {
        /* From now on, only what the others have counted since a fork is missed (cond_forks.h). */
        spk_common->has_rival = spk_common->has_rival && spk_common->forks != 0;
        (void)spk_os_visit_copies(lend);
        arch_store_release(&spk_common->is_common, true); /* pairs with meets_no_writer() */
    }
    has_met = true;
}

void spk_look_for_lender(void)
{
    (void)spk_os_visit_copies(adopt);
}
