#include "settings.h"

#include "base/checkers.h"
#define INITIAL_CELL(name, initial, accepts, meaning) (uint32_t)(initial),
volatile uint32_t spk_settings[SETTINGS] LINE_ALIGNED = {SETTINGS_TABLE(INITIAL_CELL)};
RACES_BY_DESIGN(spk_settings);

/*
 * Each long value has a version, which its cell carries, and takes the copy that the previous one
 * did not. So a writer that is interrupted, or lost in a fork, leaves the current value intact.
 */
static struct long_value {
    uint32_t version;
    struct {
        volatile uint32_t high, low;
    } copies[2];
} long_values[SETTINGS];
RACES_BY_DESIGN(long_values);

uint64_t spk_setting_load_long(enum setting_id id)
{
    for (;;) {
        const uint32_t cell = arch_load(&spk_settings[id]);
        if (cell < CELL_LONG || cell == CELL_NEVER)
            return cell == CELL_NEVER ? NEVER : cell;

        arch_fence(); /* pairs with the second fence in spk_setting_store() */
        const uint64_t high = arch_load(&long_values[id].copies[cell % 2].high);
        const uint64_t low = arch_load(&long_values[id].copies[cell % 2].low);
        arch_fence(); /* pairs with the first: a copy is reused only after its cell has changed */
        if (arch_load(&spk_settings[id]) == cell)
            return high << 32 | low;
    }
}

void spk_setting_store(enum setting_id id, uint64_t value)
{
    if (value < CELL_LONG || value == NEVER) {
        arch_store(&spk_settings[id], (uint32_t)value);
        return;
    }

    struct long_value *kept = &long_values[id];
    const uint32_t version = (kept->version + 1) % (CELL_LONG / 2);
    arch_fence(); /* pairs with the reader's second fence, above */
    arch_store(&kept->copies[version % 2].high, (uint32_t)(value >> 32));
    arch_store(&kept->copies[version % 2].low, (uint32_t)value);
    arch_fence(); /* pairs with the reader's first */
    arch_store(&spk_settings[id], CELL_LONG + version);
    kept->version = version;
}
