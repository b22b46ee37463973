#include "parse.h"

#include <string.h>

#define MINUTE (60 * SECOND)
#define HOUR   (60 * MINUTE)

/* Where sums and products stop growing: beyond every limit, and far from overflow. */
#define HUGE_NUMBER (2 * LONGEST_TIME)

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static const char malformed[] = "is not understood";

/* The last three are UTF-8's no-break spaces and byte order mark, which come with pasted text. */
static const char *const blanks[] = {" ",        "\t",           "\r",          "\n",
                                     "\302\240", "\342\200\257", "\357\273\277"};

static const struct {
    const char *opening, *closing;
} quotes[] = {
    {"\"", "\""}, {"'", "'"}, {"\342\200\234", "\342\200\235"}, {"\342\200\230", "\342\200\231"}};

static const struct {
    uint64_t nanoseconds;
    const char *names;
} units[] = {
    {1, "ns nsec nsecs nanosecond nanoseconds"},
    /* The micro sign and Greek mu in UTF-8, and the micro sign in Latin-1. */
    {MICROSECOND, "us usec usecs microsecond microseconds \302\265s \316\274s \265s"},
    {MILLISECOND, "ms msec msecs millisecond milliseconds"},
    {SECOND, "s sec secs second seconds"},
    {MINUTE, "m min mins minute minutes"},
    {HOUR, "h hr hrs hour hours"},
    {24 * HOUR, "d day days"},
};

static const char yes_words[] = "1 on true yes";
static const char no_words[] = "0 off false no";
static const char never_words[] = "never none off false no";

/* ---- Scanning ---- */

static bool is_one_of(struct span text, const char *words)
{
    while (*words) {
        const size_t length = strcspn(words, " ");
        char word[LONGEST_VALUE] = {0};
        memcpy(word, words, length);
        if (spk_span_is(text, word))
            return true;
        words += length + (words[length] != '\0');
    }
    return false;
}

static bool drop_prefix(struct span *text, const char *prefix)
{
    const size_t length = strlen(prefix);
    const bool found = span_length(*text) >= length && memcmp(text->start, prefix, length) == 0;
    text->start += found ? length : 0;
    return found;
}

static bool drop_suffix(struct span *text, const char *suffix)
{
    const size_t length = strlen(suffix);
    const bool found =
        span_length(*text) >= length && memcmp(text->end - length, suffix, length) == 0;
    text->end -= found ? length : 0;
    return found;
}

static struct span without_blanks(struct span text)
{
    for (size_t i = 0; i < COUNT_OF(blanks);)
        i = drop_prefix(&text, blanks[i]) || drop_suffix(&text, blanks[i]) ? 0 : i + 1;
    return text;
}

struct span spk_without_blanks_and_quotes(struct span text)
{
    text = without_blanks(text);
    for (size_t i = 0; i < COUNT_OF(quotes);) {
        struct span inside = text;
        if (drop_prefix(&inside, quotes[i].opening) && drop_suffix(&inside, quotes[i].closing)) {
            text = without_blanks(inside);
            i = 0;
        } else {
            i++;
        }
    }
    return text;
}

/* Splits off the longest beginning that consists of digits, or that has none. */
static struct span take_run(struct span *text, bool of_digits)
{
    struct span run = {text->start, text->start};
    while (run.end < text->end && (*run.end >= '0' && *run.end <= '9') == of_digits)
        run.end++;
    text->start = run.end;
    return run;
}

/* ---- Numbers ---- */

static uint64_t whole_number(struct span digits)
{
    uint64_t number = 0;
    for (const char *at = digits.start; at < digits.end; at++)
        number = min_u64(number * 10 + (uint64_t)(*at - '0'), HUGE_NUMBER);
    return number;
}

/* whole.fraction times the unit, to the nearest nanosecond. Only zero becomes zero. */
static uint64_t scale(uint64_t whole, struct span fraction, uint64_t unit)
{
    uint64_t halves = 0;

    if (whole >= HUGE_NUMBER / unit)
        return HUGE_NUMBER;
    for (const char *at = fraction.end; at > fraction.start; at--)
        halves = (halves + (uint64_t)(at[-1] - '0') * 2 * unit) / 10;
    return max_u64(whole * unit + (halves + 1) / 2, whole_number(fraction) != 0);
}

static uint64_t unit_named(struct span name)
{
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (is_one_of(name, units[i].names))
            return units[i].nanoseconds;
    return 0;
}

/* Adds up terms such as "1.5 ms", in ever smaller units, as in "1m30s". */
static const char *parse_terms(struct span text, uint64_t *sum)
{
    uint64_t previous_unit = NEVER;

    do {
        const struct span digits = take_run(&text, true);
        const uint64_t whole = whole_number(digits);
        const bool comma = drop_prefix(&text, ",");
        const bool has_point = comma || drop_prefix(&text, ".");
        const struct span fraction = take_run(&text, true);
        const struct span unit_name = without_blanks(take_run(&text, false));
        const uint64_t unit = unit_named(unit_name);

        if (span_length(has_point ? fraction : digits) == 0)
            return malformed;
        if (comma && span_length(fraction) == 3 && whole != 0)
            return "is ambiguous, as its comma could mark decimals or thousands";
        if (span_length(unit_name) == 0 && span_length(text) == 0)
            return whole || whole_number(fraction) ? "has no unit (ns, us, ms or s)" : NULL;
        if (unit == 0 || unit >= previous_unit)
            return malformed;
        *sum += scale(whole, fraction, unit);
        previous_unit = unit;
    } while (span_length(text) > 0);
    return NULL;
}

static const char *parse_count(struct span text, uint64_t *count)
{
    const struct span digits = take_run(&text, true);
    *count = whole_number(digits);
    return span_length(digits) > 0 && span_length(text) == 0 ? NULL : malformed;
}

static const char *parse_quantity(const struct setting_row *row, struct span text, uint64_t *value)
{
    const bool negative = drop_prefix(&text, "-") || drop_prefix(&text, "\342\210\222");
    if (!negative)
        (void)drop_prefix(&text, "+");

    const char *problem =
        row->kind == KIND_TIME ? parse_terms(text, value) : parse_count(text, value);
    if (problem == malformed)
        return problem;
    if (negative)
        return "is negative";
    if (problem)
        return problem;

    /* A timer that is off by default is also turned off by 0, which could mean nothing else. */
    if (*value == 0 && row->initial == NEVER && row->least > 0) {
        *value = NEVER;
        return NULL;
    }
    if (*value < row->least)
        return "is too small";
    return *value > row->most ? "is too large" : NULL;
}

/* ---- Each kind of setting ---- */

static const char *parse_destination(struct span *text, uint64_t *is_on)
{
    *is_on = !is_one_of(*text, no_words) && !is_one_of(*text, never_words);
    if (is_one_of(*text, yes_words) || spk_span_is(*text, "stderr"))
        *text = spk_span_of("stderr");
    /* Whoever writes these does not want a file of that name. */
    return is_one_of(*text, "stdout -") ? "is not offered" : NULL;
}

/* The choice that a word is, or is the plural or a beginning of, as "cond" is. Or else 0. */
static uint64_t member_named(const struct setting_row *row, struct span word)
{
    enum {
        SHORTEST_BEGINNING = 4
    };

    for (unsigned i = 0; row->choices[i]; i++) {
        const size_t length = strlen(row->choices[i]);
        const size_t common = (size_t)min_u64(span_length(word), length);
        const struct span beginning = {word.start, word.start + common};
        const struct span ending = {beginning.end, word.end};
        char wanted[LONGEST_VALUE] = {0};

        memcpy(wanted, row->choices[i], common);
        if (common >= SHORTEST_BEGINNING && spk_span_is(beginning, wanted) &&
            (span_length(ending) == 0 || is_one_of(ending, "s es")))
            return UINT64_C(1) << i;
    }
    return 0;
}

static const char *parse_set(const struct setting_row *row, struct span text, uint64_t *set)
{
    if (is_one_of(text, no_words) || is_one_of(text, never_words))
        return NULL;
    if (is_one_of(text, yes_words) || spk_span_is(text, "all")) {
        *set = spk_whole_set(row);
        return NULL;
    }
    while (text.start < text.end) {
        struct span word = {text.start, text.start};
        while (word.end < text.end && !strchr(",;:+ \t", *word.end))
            word.end++;
        text.start = word.end + (word.end < text.end);
        word = spk_without_blanks_and_quotes(word);
        if (span_length(word) > 0 && !member_named(row, word))
            return malformed;
        *set |= member_named(row, word);
    }
    return *set ? NULL : malformed;
}

static const char *parse_kind(const struct setting_row *row, struct span *text, uint64_t *value)
{
    switch (row->kind) {
    case KIND_TIME:
        if (!row->takes_never || !is_one_of(*text, never_words))
            return parse_quantity(row, *text, value);
        *value = NEVER;
        return NULL;
    case KIND_COUNT:
        *value = COUNT_AUTO;
        return spk_span_is(*text, "auto") ? NULL : parse_quantity(row, *text, value);
    case KIND_SWITCH:
        *value = is_one_of(*text, yes_words);
        return *value || is_one_of(*text, no_words) ? NULL : malformed;
    case KIND_CHOICE:
        while (row->choices[*value] && !spk_span_is(*text, row->choices[*value]))
            ++*value;
        return row->choices[*value] ? NULL : malformed;
    case KIND_SET:
        return parse_set(row, *text, value);
    case KIND_DESTINATION:
        return parse_destination(text, value);
    }
    return malformed;
}

struct parsed spk_parse_setting(const struct setting_row *row, const char *value)
{
    struct parsed parsed = {.text = spk_without_blanks_and_quotes(spk_span_of(value))};
    const size_t length = span_length(parsed.text);

    if (length == 0)
        parsed.unset = true;
    else if (length >= (row->kind == KIND_DESTINATION ? LONGEST_PATH : LONGEST_VALUE))
        parsed.problem = "is too long";
    else
        parsed.problem = parse_kind(row, &parsed.text, &parsed.value);
    return parsed;
}
