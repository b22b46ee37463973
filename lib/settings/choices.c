#include "choices.h"

#include "base/checkers.h"
#include "os/os.h"

/* Spinners beyond a few only fight over the cache line. */
#define MOST_AUTO_SPINNERS 3

volatile uint32_t spk_has_one_cpu;
RACES_BY_DESIGN(spk_has_one_cpu);

static struct {
    bool made;
    uint64_t value;
} choices[SETTINGS];

/* REPORT's cell is 0 or numbers one of these. The other is written, so a fork finds a whole one. */
static char destinations[2][LONGEST_PATH];

static uint64_t wanted(enum setting_id id)
{
    return choices[id].made ? choices[id].value : spk_setting_default(&spk_setting_rows[id]);
}

/* Where the bounds cross, a default yields to a choice. Between two choices the maximum wins. */
static void derive_spin_bounds(void)
{
    const uint64_t least = wanted(SETTING_SPIN_MIN);
    const uint64_t most = choices[SETTING_SPIN_MAX].made ? wanted(SETTING_SPIN_MAX)
                                                         : max_u64(wanted(SETTING_SPIN_MAX), least);
    spk_setting_store(SETTING_SPIN_MIN, min_u64(least, most));
    spk_setting_store(SETTING_SPIN_MAX, most);
}

/* Left to itself, it keeps one CPU for the holder. */
void spk_derive_spinners(void)
{
    uint64_t spinners = wanted(SETTING_SPINNERS);
    const unsigned cpus = spinners == COUNT_AUTO ? spk_os_cpus() : 0;

    if (spinners == COUNT_AUTO)
        spinners = max_u64(1, min_u64(cpus - 1, MOST_AUTO_SPINNERS));
    arch_store(&spk_has_one_cpu, cpus == 1);
    spk_setting_store(SETTING_SPINNERS, spinners);
}

static uint64_t keep_destination(struct span destination)
{
    const uint64_t spare = setting(SETTING_REPORT) % 2;
    struct text text = spk_text_in(destinations[spare], LONGEST_PATH);
    spk_text_add(&text, "%.*s", (int)span_length(destination), destination.start);
    return spare + 1;
}

void spk_choose(enum setting_id id, const struct parsed *parsed)
{
    choices[id].value = parsed->value;
    choices[id].made = !parsed->unset;

    if (id == SETTING_SPIN_MIN || id == SETTING_SPIN_MAX)
        derive_spin_bounds();
    else if (id == SETTING_SPINNERS)
        spk_derive_spinners();
    else if (id == SETTING_REPORT && wanted(id))
        spk_setting_store(id, keep_destination(parsed->text));
    else
        spk_setting_store(id, wanted(id));
}

bool spk_is_chosen(enum setting_id id)
{
    return choices[id].made;
}

bool spk_spin_bounds_conflict(void)
{
    return choices[SETTING_SPIN_MIN].made && wanted(SETTING_SPIN_MIN) > setting(SETTING_SPIN_MAX);
}

void spk_describe_in_force(struct text *text, enum setting_id id)
{
    if (id != SETTING_REPORT)
        spk_describe_value(text, &spk_setting_rows[id], setting(id));
    else if (setting(id))
        spk_text_add(text, "%s", destinations[setting(id) - 1]);
}
