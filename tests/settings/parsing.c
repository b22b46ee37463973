/* The parser: examples, and properties over seeded random input. SEED=N tries other input. */
#include "cases.h"
#include "oracle.h"
#include "tasks.h"

#include <ctype.h>
#include <inttypes.h>

#define ROUNDS 20000

static uint64_t random_below(uint64_t limit)
{
    static uint64_t state;
    if (!state) {
        const char *seed = getenv("SEED");
        state = seed ? strtoull(seed, NULL, 0) * 2 + 1 : 1;
    }
    state = state * UINT64_C(6364136223846793005) + 1442695040888963407U;
    return (state ^ state >> 32) % limit;
}

#define ANY_OF(array) ((array)[random_below(COUNT_OF(array))])

static void accepts(enum setting_id id, const char *text, uint64_t value)
{
    const struct parsed parsed = spk_parse_setting(&spk_setting_rows[id], text);
    if (parsed.problem || parsed.unset || parsed.value != value) {
        fprintf(stderr, "%s=[%s] gave %" PRIu64 ", not %" PRIu64 ": it %s\n",
                spk_setting_rows[id].name, text, parsed.value, value,
                parsed.problem ? parsed.problem : "was accepted");
        _Exit(1);
    }
}

static void refuses(enum setting_id id, const char *text, const char *reason)
{
    const char *problem = spk_parse_setting(&spk_setting_rows[id], text).problem;
    if (!problem || !strstr(problem, reason)) {
        fprintf(stderr, "%s=[%s] %s, where \"%s\" was expected\n", spk_setting_rows[id].name, text,
                problem ? problem : "was accepted", reason);
        _Exit(1);
    }
}

/* Ends with NULL. */
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

TEST(times_are_taken_as_people_write_them)
{
    for (const char *const *text = LIST(
             "20us", "20US", "20 us", "20\302\265s", "20\316\274s", "20\265s", "20\302\265S",
             "0.02ms", ".02ms", "0,02ms", "0,020ms", "20000ns", "0.00002s", "020us", "+20us",
             "20.0us", "20usec", "20 Microseconds", "  20us\t", "20us\r", "\"20us\"", "'20us'\r\n",
             " \" 20 us \" ", "\"'20us'\"", "20\302\240us", "\342\200\23420us\342\200\235");
         *text; text++)
        accepts(SETTING_SPIN_MAX, *text, 20 * MICROSECOND);
    for (const char *const *text = LIST("0", "00", "0.0", "0s", "\"0\""); *text; text++)
        accepts(SETTING_SPIN_MAX, *text, 0);
    for (const char *const *text = LIST("90s", "1.5m", "1m30s", "1 min 30 sec", "0.025h"); *text;
         text++)
        accepts(SETTING_STUCK_AFTER, *text, 90 * SECOND);
    for (const char *const *text = LIST("never", "NEVER", "off", "'no'", "none"); *text; text++)
        accepts(SETTING_FAIR_AFTER, *text, NEVER);

    accepts(SETTING_FAIR_AFTER, "365d", LONGEST_TIME);
    accepts(SETTING_FAIR_AFTER, "0.30000000000000004ms", 300 * MICROSECOND);
    accepts(SETTING_FAIR_AFTER, "0.29999999999999999ms", 300 * MICROSECOND);
    accepts(SETTING_SPIN_MAX, "0.001ns", 1);
}

TEST(zero_turns_off_only_timers_that_are_off_by_default)
{
    accepts(SETTING_STUCK_AFTER, "0", NEVER);
    accepts(SETTING_REPORT_EVERY, "0s", NEVER);
    accepts(SETTING_FAIR_AFTER, "0", 0);
    refuses(SETTING_RESCUE_AFTER, "0", "too small");
}

TEST(bad_times_are_refused_with_the_reason)
{
    for (const char *const *text = LIST("20", "0.5", "1m30", "'20'"); *text; text++)
        refuses(SETTING_FAIR_AFTER, *text, "no unit");
    for (const char *const *text = LIST("-1us", "-20", "\342\210\2221ms"); *text; text++)
        refuses(SETTING_FAIR_AFTER, *text, "negative");
    for (const char *const *text = LIST("1,500ms", "20,000ns"); *text; text++)
        refuses(SETTING_FAIR_AFTER, *text, "ambiguous");
    for (const char *const *text =
             LIST("366d", "365d1ns", "18446744073709551615ns", "18446744073709551636ns",
                  "18446744074s", "99999999999999999999999999999d");
         *text; text++)
        refuses(SETTING_FAIR_AFTER, *text, "too large");
    for (const char *const *text = LIST("us", "20xs", "20u", "20 u s", "2 0us", "20us x", "1e3ns",
                                        "0x10us", "1.2.3ms", "1.ms", ".", "-", "+-1us", "1s1s",
                                        "1ms1s", "\"20us", "20us'", "20us # comment", "on", "%s%n");
         *text; text++)
        refuses(SETTING_FAIR_AFTER, *text, "not understood");

    refuses(SETTING_SPIN_MAX, "never", "not understood");
    refuses(SETTING_SPIN_MAX, "1.000000001s", "too large");
    refuses(SETTING_RESCUE_AFTER, "1us", "too small");
}

TEST(lists_are_taken_as_people_write_them)
{
    for (const char *const *text = LIST("mutex,condition", "Conditions, mutexes", "cond mutex",
                                        "mutex+cond", "'mutex','condition',", "mutex;mutex:cond\r");
         *text; text++)
        accepts(SETTING_REPLACE, *text, REPLACE_MUTEX | REPLACE_CONDITION);
    accepts(SETTING_REPLACE, "spin,rwlocks", REPLACE_SPINLOCK | REPLACE_RWLOCK);
    accepts(SETTING_REPLACE, "ALL", REPLACE_ALL);
    accepts(SETTING_REPLACE, "none", 0);
    for (const char *const *text = LIST(",", "mutex,barrier", "-mutex", "all,mutex", "m", "mutexx");
         *text; text++)
        refuses(SETTING_REPLACE, *text, "not understood");
}

TEST(switches_counts_choices_and_destinations)
{
    for (const char *const *text = LIST("1", "on", "ON", "True", "yes\r", "\"Yes\""); *text;
         text++) {
        accepts(SETTING_ADAPT, *text, 1);
        CHECK(spk_span_is(spk_parse_setting(&spk_setting_rows[SETTING_REPORT], *text).text,
                          "stderr"));
    }
    for (const char *const *text = LIST("0", "off", "FALSE", " no "); *text; text++) {
        accepts(SETTING_ADAPT, *text, 0);
        accepts(SETTING_REPORT, *text, 0);
    }
    for (const char *const *text = LIST("2", "o", "on off", "onn", "1 on"); *text; text++)
        refuses(SETTING_ADAPT, *text, "not understood");

    accepts(SETTING_SPINNERS, "63", 63);
    accepts(SETTING_SPINNERS, "Auto", COUNT_AUTO);
    refuses(SETTING_SPINNERS, "0", "too small");
    refuses(SETTING_SPINNERS, "64", "too large");
    refuses(SETTING_SPINNERS, "18446744073709551617", "too large");
    refuses(SETTING_SPINNERS, "-1", "negative");
    refuses(SETTING_SPINNERS, "1.5", "not understood");

    accepts(SETTING_PARK, "KERNEL", PARK_KERNEL);
    accepts(SETTING_PARK, "sleep", PARK_SLEEP);
    accepts(SETTING_PARK, "never", PARK_NEVER);
    accepts(SETTING_STUCK_ACTION, "warn", STUCK_WARN);
    accepts(SETTING_STUCK_ACTION, "abort", STUCK_ABORT);
    refuses(SETTING_PARK, "sleepy", "not understood");
    refuses(SETTING_REPORT, "stdout", "not offered");
}

TEST(empty_is_unset_and_over_long_is_refused)
{
    static char zeroes[LONGEST_PATH + 1];
    memset(zeroes, '0', LONGEST_PATH);

    for (int id = 0; id < SETTINGS; id++) {
        for (const char *const *text = LIST("", " ", "\r", "\"\"", " ' ' "); *text; text++)
            CHECK(spk_parse_setting(&spk_setting_rows[id], *text).unset);
        refuses((enum setting_id)id, zeroes, "too long");
    }
    accepts(SETTING_REPORT, zeroes + 1, 1);
}

TEST(any_time_in_any_spelling_is_exact)
{
    static const char *const symbols[] = {"ns", "us", "ms", "s"};
    static const char *const quotes[] = {"", "", "\"", "'"};
    static const char *const blanks[] = {"", "", " ", "\t", " \r"};

    for (int round = 0; round < ROUNDS; round++) {
        const uint64_t time = random_below(LONGEST_TIME + 1) >> random_below(56);
        const int symbol = (int)random_below(4);
        const char *quote = ANY_OF(quotes);
        char digits[32];
        char text[LONGEST_VALUE];

        /* Moves the decimal point in the text, so that none of the parser's arithmetic is shared.
         */
        const int whole =
            snprintf(digits, sizeof digits, "%0*" PRIu64, 3 * symbol + 1, time) - 3 * symbol;
        snprintf(text, sizeof text, "%s%s%.*s%s%.9s%s%s%s%s", ANY_OF(blanks), quote, whole, digits,
                 symbol ? "." : "", digits + whole, ANY_OF(blanks), symbols[symbol], quote,
                 ANY_OF(blanks));
        for (char *at = text; *at; at++)
            *at = (char)(random_below(2) ? toupper(*at) : *at);
        accepts(SETTING_FAIR_AFTER, text, time);

        const struct parsed parsed = {.value = time};
        check_round_trip(&spk_setting_rows[SETTING_FAIR_AFTER], &parsed);
    }
}

TEST(any_text_is_refused_or_in_range_and_prints_back)
{
    static const char *const pieces[] = {
        "0", "1", "20", "999999999", ".",  ",",  "-",  "+",     " ",    "\"",    "'",    "\r",
        "n", "u", "m",  "s",         "ms", "us", "on", "never", "auto", "sleep", "\302", "\265"};

    for (int round = 0; round < ROUNDS / 4; round++) {
        char buffer[128];
        struct text text = spk_text_in(buffer, sizeof buffer);
        for (uint64_t count = random_below(6); count > 0; count--)
            spk_text_add(&text, "%s", ANY_OF(pieces));
        check_any_text(buffer);
    }
}

static void suggests(const char *typed, int id)
{
    const int nearest = spk_setting_nearest(spk_span_of(typed));
    if (nearest != id) {
        fprintf(stderr, "%s suggests %s\n", typed, spk_setting_rows[nearest].name);
        _Exit(1);
    }
}

TEST(a_slip_in_a_name_suggests_that_name)
{
    for (int id = 0; id < SETTINGS; id++) {
        const char *name = spk_setting_rows[id].name;
        for (int at = 0; name[at]; at++) {
            char typed[LONGEST_VALUE];
            snprintf(typed, sizeof typed, "SPINPARK_%.*s%s", at, name, name + at + 1);
            suggests(typed, id); /* dropped */
            snprintf(typed, sizeof typed, "%.*s%s", at + 1, name, name + at);
            suggests(typed, id); /* doubled */
            snprintf(typed, sizeof typed, "%.*sq%s", at, name, name + at + 1);
            suggests(typed, id); /* replaced */
            snprintf(typed, sizeof typed, "%.*s%.1s%c%s", at, name, name + at + 1, name[at],
                     name + at + 1 + (name[at + 1] != '\0'));
            suggests(typed, id); /* swapped */
        }
    }
    suggests("MAX_SPIN", SETTING_SPIN_MAX);
    suggests("MIN_SPIN", SETTING_SPIN_MIN);
    suggests("RESCUE", SETTING_RESCUE_AFTER);
    suggests("FAIRNESS", SETTING_FAIR_AFTER);
    suggests("ADAPTIVE", SETTING_ADAPT);
    suggests("REPORT_FILE", SETTING_REPORT);
}
