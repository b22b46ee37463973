#include "schema.h"

#include <string.h>

#define TIME(from, to)          .kind = KIND_TIME, .least = (from), .most = (to)
#define TIME_OR_NEVER(from)     TIME(from, LONGEST_TIME), .takes_never = true
#define COUNT_OR_AUTO(from, to) .kind = KIND_COUNT, .least = (from), .most = (to)
#define SWITCH                  .kind = KIND_SWITCH
#define DESTINATION             .kind = KIND_DESTINATION
/* clang-format off */
#define CHOICE(...)             .kind = KIND_CHOICE, .choices = (const char *const[]){__VA_ARGS__, NULL}
#define SET(...)                .kind = KIND_SET, .choices = (const char *const[]){__VA_ARGS__, NULL}
/* clang-format on */

#define ROW(id, value, accepts, text) {.name = #id, .initial = (value), accepts, .meaning = (text)},
const struct setting_row spk_setting_rows[SETTINGS] = {SETTINGS_TABLE(ROW)};

struct span spk_span_of(const char *string)
{
    const struct span span = {string, string + strlen(string)};
    return span;
}

static int upper(char byte)
{
    return byte >= 'a' && byte <= 'z' ? byte - 'a' + 'A' : byte;
}

bool spk_span_is(struct span span, const char *word)
{
    while (span.start < span.end && *word && upper(*span.start) == upper(*word))
        span.start++, word++;
    return span.start == span.end && !*word;
}

static struct span without_prefix(struct span name)
{
    const struct span head = {name.start,
                              name.start + min_u64(span_length(name), strlen(SETTING_PREFIX))};
    if (spk_span_is(head, SETTING_PREFIX))
        name.start = head.end;
    return name;
}

enum setting_id spk_setting_named(struct span name)
{
    int id = 0;
    while (id < SETTINGS && !spk_span_is(without_prefix(name), spk_setting_rows[id].name))
        id++;
    return (enum setting_id)id;
}

/* The `width` (1 or 2) letters that end at `at`, in a name with '_' before and after it. */
static int letters(struct span name, size_t at, size_t width)
{
    const int last = at < span_length(name) ? upper(name.start[at]) : '_';
    const int first = at > 0 ? upper(name.start[at - 1]) : '_';
    return width == 1 ? last : first * 256 + last;
}

static size_t letters_in_common(struct span typed, struct span real, size_t width)
{
    uint64_t matched = 0; /* one bit for each place in the real name */
    size_t common = 0;

    for (size_t i = 0; i <= span_length(typed); i++) {
        for (size_t j = 0; j <= span_length(real); j++) {
            if (!(matched >> j & 1) && letters(typed, i, width) == letters(real, j, width)) {
                matched |= UINT64_C(1) << j;
                common++;
                break;
            }
        }
    }
    return common;
}

static size_t beginning_in_common(struct span typed, struct span real)
{
    const size_t most = (size_t)min_u64(span_length(typed), span_length(real));
    size_t common = 0;
    while (common < most && upper(typed.start[common]) == real.start[common])
        common++;
    return common;
}

/* By shared letters, pairs and beginning. Unlike edit distance, that also places MAX_SPIN. */
enum setting_id spk_setting_nearest(struct span name)
{
    const struct span typed = without_prefix(name);
    int nearest = 0;
    size_t best = 0;

    for (int id = 0; id < SETTINGS; id++) {
        const struct span real = spk_span_of(spk_setting_rows[id].name);
        const size_t common = letters_in_common(typed, real, 1) +
                              letters_in_common(typed, real, 2) + beginning_in_common(typed, real);
        const size_t likeness = 1000 * common / (span_length(typed) + span_length(real) + 2);
        if (likeness > best) {
            best = likeness;
            nearest = id;
        }
    }
    return (enum setting_id)nearest;
}

uint64_t spk_setting_default(const struct setting_row *row)
{
    return row->kind == KIND_COUNT ? COUNT_AUTO : row->initial;
}

uint64_t spk_whole_set(const struct setting_row *row)
{
    uint64_t set = 0;
    for (const char *const *choice = row->choices; *choice; choice++)
        set = 2 * set + 1;
    return set;
}

static void describe_set(struct text *text, const struct setting_row *row, uint64_t set)
{
    if (!set || set == spk_whole_set(row)) {
        spk_text_add(text, "%s", set ? "all" : "none");
        return;
    }
    for (const char *const *choice = row->choices; set; choice++, set /= 2)
        if (set & 1)
            spk_text_add(text, "%s%s", *choice, set > 1 ? "," : "");
}

void spk_describe_value(struct text *text, const struct setting_row *row, uint64_t value)
{
    if (row->kind == KIND_TIME)
        spk_text_add_time(text, value);
    else if (row->kind == KIND_CHOICE)
        spk_text_add(text, "%s", row->choices[value]);
    else if (row->kind == KIND_SET)
        describe_set(text, row, value);
    else if (row->kind != KIND_COUNT)
        spk_text_add(text, "%s", value ? "on" : "off");
    else if (value == COUNT_AUTO)
        spk_text_add(text, "auto");
    else
        spk_text_add(text, "%u", (unsigned)value);
}

static void describe_choices(struct text *text, const struct setting_row *row,
                             const char *before_last)
{
    spk_text_add(text, "%s", row->choices[0]);
    for (const char *const *choice = row->choices + 1; *choice; choice++)
        spk_text_add(text, "%s%s", choice[1] ? ", " : before_last, *choice);
}

void spk_describe_accepted(struct text *text, const struct setting_row *row)
{
    switch (row->kind) {
    case KIND_TIME:
        spk_text_add(text, "a time from ");
        spk_text_add_time(text, row->least);
        if (row->takes_never) {
            spk_text_add(text, " to a year, or never");
        } else {
            spk_text_add(text, " to ");
            spk_text_add_time(text, row->most);
        }
        break;
    case KIND_COUNT:
        spk_text_add(text, "%u to %u, or auto", (unsigned)row->least, (unsigned)row->most);
        break;
    case KIND_SWITCH:
        spk_text_add(text, "on or off");
        break;
    case KIND_CHOICE:
        describe_choices(text, row, " or ");
        break;
    case KIND_SET:
        spk_text_add(text, "all, none, or a list of ");
        describe_choices(text, row, " and ");
        break;
    case KIND_DESTINATION:
        spk_text_add(text, "stderr, a path, or off");
        break;
    }
}
