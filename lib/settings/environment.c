#include "environment.h"

#include "base/log.h"
#include "choices.h"
#include "os/os.h"

#include <string.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): POSIX has it in no header */

#define LONGEST_QUOTATION 40

/* How much of it a message shows. Stops between UTF-8 characters. */
static int shown(struct span text)
{
    int length = (int)min_u64(span_length(text), LONGEST_QUOTATION);
    while (length > 0 && text.start + length < text.end && (text.start[length] & 0xC0) == 0x80)
        length--;
    return length;
}

static const char *ellipsis(struct span text)
{
    return span_length(text) > LONGEST_QUOTATION ? "..." : "";
}

void spk_complain_of_name(struct span name)
{
    spk_log("%.*s%s is not a setting; did you mean " SETTING_PREFIX "%s?", shown(name), name.start,
            ellipsis(name), spk_setting_rows[spk_setting_nearest(name)].name);
}

static void complain_of_value(const struct setting_row *row, const struct parsed *parsed)
{
    char advice[2 * LONGEST_VALUE];
    struct text text = spk_text_in(advice, sizeof advice);

    spk_describe_accepted(&text, row);
    spk_text_add(&text, "; the default is ");
    spk_describe_value(&text, row, spk_setting_default(row));
    spk_log(SETTING_PREFIX "%s=\"%.*s%s\" %s; it accepts %s", row->name, shown(parsed->text),
            parsed->text.start, ellipsis(parsed->text), parsed->problem, advice);
}

/* Takes one "SPINPARK_NAME=value". */
static bool read_variable(const char *variable, bool complain)
{
    const struct span name = {variable, variable + strcspn(variable, "=")};
    const char *value = *name.end ? name.end + 1 : name.end;
    const enum setting_id id = spk_setting_named(name);

    if (span_length(spk_without_blanks_and_quotes(spk_span_of(value))) == 0)
        return true;
    /* Unlike spinpark_set(), the environment tells cases apart. */
    if (id == SETTINGS || strncmp(name.start + strlen(SETTING_PREFIX), spk_setting_rows[id].name,
                                  strlen(spk_setting_rows[id].name)) != 0) {
        if (complain)
            spk_complain_of_name(name);
        return false;
    }

    const struct parsed parsed = spk_parse_setting(&spk_setting_rows[id], value);
    if (parsed.problem && complain)
        complain_of_value(&spk_setting_rows[id], &parsed);
    if (!parsed.problem && !spk_is_chosen(id))
        spk_choose(id, &parsed);
    return !parsed.problem;
}

bool spk_read_environment(bool complain)
{
    bool good = true;

    spk_derive_spinners();
    if (spk_os_is_set_id())
        return true;
    for (char **variable = environ; variable && *variable; variable++)
        if (strncmp(*variable, SETTING_PREFIX, strlen(SETTING_PREFIX)) == 0)
            good &= read_variable(*variable, complain);

    if (complain && spk_spin_bounds_conflict())
        spk_log("SPINPARK_SPIN_MIN is above SPINPARK_SPIN_MAX; the maximum wins");
    if (complain && setting(SETTING_REPORT_EVERY) != NEVER && !setting(SETTING_REPORT))
        spk_log("SPINPARK_REPORT_EVERY does nothing until SPINPARK_REPORT is set");
    return good && !spk_spin_bounds_conflict();
}
