/* The rows of table.h as data: finding a setting by name, and putting its values into words. */
#ifndef SPK_SETTINGS_SCHEMA_H
#define SPK_SETTINGS_SCHEMA_H

#include "base/text.h"
#include "settings.h"

#define SETTING_PREFIX "SPINPARK_"

/* Room for any value as text, with its terminator. */
#define LONGEST_PATH  4096
#define LONGEST_VALUE 64 /* unless it is a path */

/* A count that the library works out for itself. */
#define COUNT_AUTO 0

enum setting_kind {
    KIND_TIME,
    KIND_COUNT,
    KIND_SWITCH,
    KIND_CHOICE,
    KIND_SET, /* any of the choices, as one bit each */
    KIND_DESTINATION
};

struct setting_row {
    const char *name; /* without the prefix */
    const char *meaning;
    const char *const *choices; /* ends with NULL */
    uint64_t initial;
    uint64_t least, most;
    enum setting_kind kind;
    bool takes_never;
};

extern INTERNAL const struct setting_row spk_setting_rows[SETTINGS];

/* Part of a string. */
struct span {
    const char *start, *end;
};

struct span spk_span_of(const char *string);

static inline size_t span_length(struct span span)
{
    return (size_t)(span.end - span.start);
}

/* Ignores ASCII case, whatever the locale. */
bool spk_span_is(struct span span, const char *word);

/* Both ignore case and the prefix. The first returns SETTINGS for an unknown name. */
enum setting_id spk_setting_named(struct span name);
enum setting_id spk_setting_nearest(struct span name);

/* For a set: the value that has every member. */
uint64_t spk_whole_set(const struct setting_row *row);

/* What holds while nothing is chosen. For a count that is COUNT_AUTO. */
uint64_t spk_setting_default(const struct setting_row *row);

/* In the form that parses back to the same value. Not for a destination that is set. */
void spk_describe_value(struct text *text, const struct setting_row *row, uint64_t value);

/* Such as "1 to 63, or auto". */
void spk_describe_accepted(struct text *text, const struct setting_row *row);

#endif
