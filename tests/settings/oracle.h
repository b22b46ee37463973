/* What must hold for any text at all. The property tests and the fuzzer both check it. */
#ifndef SETTINGS_ORACLE_H
#define SETTINGS_ORACLE_H

#include "check.h"
#include "settings/parse.h"

#include <string.h>

static inline void check_in_range(const struct setting_row *row, uint64_t value)
{
    if (value == spk_setting_default(row))
        return;
    if (row->kind == KIND_TIME || row->kind == KIND_COUNT) {
        CHECK((value >= row->least && value <= row->most) || (value == NEVER && row->takes_never));
    } else if (row->kind == KIND_CHOICE) {
        for (uint64_t i = 0; i <= value; i++)
            CHECK(row->choices[i]);
    } else if (row->kind == KIND_SET) {
        CHECK(value <= spk_whole_set(row));
    } else {
        CHECK(value <= 1);
    }
}

static inline void check_round_trip(const struct setting_row *row, const struct parsed *parsed)
{
    char printed[LONGEST_PATH];
    const bool is_path = row->kind == KIND_DESTINATION && parsed->value;
    struct text text = spk_text_in(printed, is_path ? LONGEST_PATH : LONGEST_VALUE);

    if (is_path)
        spk_text_add(&text, "%.*s", (int)span_length(parsed->text), parsed->text.start);
    else
        spk_describe_value(&text, row, parsed->value);
    CHECK(text.length < text.size);

    const struct parsed again = spk_parse_setting(row, printed);
    CHECK(!again.problem && !again.unset);
    CHECK_EQUAL(again.value, parsed->value);
    if (is_path)
        CHECK_EQUAL(span_length(again.text), span_length(parsed->text));
}

static inline void check_any_text(const char *text)
{
    for (const struct setting_row *row = spk_setting_rows; row < spk_setting_rows + SETTINGS;
         row++) {
        const struct parsed parsed = spk_parse_setting(row, text);
        CHECK(parsed.text.start <= parsed.text.end);
        CHECK(!parsed.problem || !parsed.unset);
        if (!parsed.problem && !parsed.unset) {
            check_in_range(row, parsed.value);
            check_round_trip(row, &parsed);
        }
    }

    const enum setting_id named = spk_setting_named(spk_span_of(text));
    const enum setting_id nearest = spk_setting_nearest(spk_span_of(text));
    CHECK(nearest < SETTINGS && (named == SETTINGS || named == nearest));
}

#endif
