#include "slow_path.h"

#include "base/bits.h"
#include "base/checkers.h"

volatile uint32_t spk_slow_path LINE_ALIGNED = SLOW_ATOMIC_RELEASE | SLOW_SANITIZER;
RACES_BY_DESIGN(spk_slow_path);

void spk_slow_path_set(uint32_t reason, bool applies)
{
    set_flag(&spk_slow_path, reason, applies);
}
