/* What a report says. */
#include "scene.h"

#include <locale.h>

static spinpark_t hot_lock;
static spinpark_t cold_locks[1000];
static spinpark_t many_locks[40000];

CALLER(take_cold)
CALLER(take_first)
CALLER(take_second)
CALLER(take_hot)
static const int line_of_take_hot = __LINE__ - 1;

TEST(one_hot_lock_among_a_thousand_cold)
{
    begin_scene();
    const uint64_t start = now_ns();
    for (size_t i = 0; i < COUNT_OF(cold_locks); i++)
        stage_wait(&cold_locks[i], take_cold, 0);
    const uint64_t longest = now_ns() - start;
    struct crowd *crowd = new_crowd(0);
    for (int i = 0; i < 4; i++)
        add_member(crowd, IN_THREAD, (struct member){.lock = &hot_lock, .acquire = take_hot});
    AWAIT(counters().contended > COUNT_OF(cold_locks) + 1000);
    finish_crowd(crowd);
    stage_wait(&hot_lock, take_hot, longest); /* the worst, whatever load did to the others */

    expect_agreement();
    EXPECT("(.locks | length == 2 and map(.total_wait_ns) == (map(.total_wait_ns) | sort | "
           "reverse)) and (.locks[0] | .symbol == \"hot_lock\" and .address == \"%p\" and "
           ".sites[0].function == \"take_hot\" and .contended == %llu and .worst_wait_ns >= %llu) "
           "and (.locks[1] | .symbol == \"cold_locks\" and .count == 1000 and .contended == 1000)",
           (void *)&hot_lock, (unsigned long long)(counters().contended - COUNT_OF(cold_locks)),
           (unsigned long long)longest);

    CHECK_EQUAL(spinpark_report("table"), 0);
    CHECK(
        shell("sed -n 3p table | grep -q '^ 1  hot_lock ' && sed -n 5p table | grep -q take_hot"));
    CHECK(shell("grep -q '^    1000 locks' table && " FITS_100_COLUMNS, "table"));
}

TEST(addr2line_takes_a_call_site)
{
    begin_scene();
    stage_wait(&hot_lock, take_hot, 0);
    EXPECT(".locks[0].sites[0].module == .program");
    if (!shell("readelf -S /proc/%d/exe | grep -q debug_line", (int)getpid()))
        skip("built without line numbers");
    CHECK(shell("site() { jq -r \".locks[0].sites[0].$1\" now.json; };"
                "addr2line -i -e \"$(site module)\" \"$(site offset)\" | grep -qw 'contents.c:%d'",
                line_of_take_hot));
    CHECK_EQUAL(spinpark_report("table"), 0);
    CHECK(shell("grep -q \"+$(jq -r '.locks[0].sites[0].offset' now.json)$\" table"));
}

TEST(figures_describe_the_waits)
{
    begin_scene();
    set("ADAPT", "off");
    set("SPIN_MAX", "7us");
    stage_wait(&hot_lock, take_first, MS(20));
    stage_wait(&hot_lock, take_second, 0);
    stage_timeout(&hot_lock);
    EXPECT(".locks[0] | .contended == 2 and .timeouts == 1 and .spin_success == 0 and .parks >= 2"
           " and .budget_ns == 7000 and .worst_wait_ns >= 2e7 and .p99_ns == .worst_wait_ns and"
           " .p50_ns <= .p90_ns and .histogram[-1].below_ns > .worst_wait_ns and"
           " .histogram[-1].below_ns <= 2 * .worst_wait_ns and (.sites | length) == 3 and"
           " .sites[0].total_wait_ns >= .sites[1].total_wait_ns");
    expect_agreement();
}

TEST(a_reused_address_starts_afresh)
{
    begin_scene();
    CHECK_EQUAL(spinpark_name(&hot_lock, "old"), 0);
    stage_wait(&hot_lock, take_first, 0);
    stage_wait(&hot_lock, take_first, 0);
    stage_wait(&hot_lock, take_hot, 0);
    CHECK_EQUAL(spinpark_destroy(&hot_lock), 0);
    CHECK_EQUAL(spinpark_init(&hot_lock, 0), 0);
    stage_wait(&hot_lock, take_second, 0);
    EXPECT(
        ".locks | sort_by(.state) | map([.state, .name, .symbol, .contended, (.sites | length)])"
        " == [[\"destroyed\", \"old\", \"hot_lock\", 3, 2], [\"live\", null, \"hot_lock\", 1, 1]]");

    CHECK_EQUAL(spinpark_init(&hot_lock, 0), 0); /* without destroying it */
    EXPECT("all(.locks[]; .state == \"destroyed\")");
    expect_agreement();
}

TEST(destroyed_locks_are_kept_by_call_site_and_free_their_room)
{
    begin_scene();
    for (size_t i = 0; i < COUNT_OF(many_locks); i++) {
        CHECK_EQUAL(spinpark_name(&many_locks[i], "request"), 0);
        stage_timeout(&many_locks[i]);
        CHECK_EQUAL(spinpark_destroy(&many_locks[i]), 0);
    }
    EXPECT(".locks | map([.state, .name, .address, .count, .timeouts, .sites[].function])"
           " == [[\"destroyed\", \"request\", null, 40000, 40000, \"stage_timeout\"]]");
}

TEST(what_finds_no_room_is_counted_and_shown)
{
    int refused = 0;

    begin_scene();
    for (size_t i = 0; i < 10000; i++)
        refused += spinpark_name(&many_locks[i], "named") == ENOSPC;
    CHECK_EQUAL(refused, 10000 - 8192);
    for (size_t i = 0; i < COUNT_OF(many_locks); i++)
        stage_timeout(&many_locks[i]);
    stage_wait(&hot_lock, take_hot, 0);

    EXPECT(
        ".dropped == {waits: 0, wait_ns: 0, names: %d} and ([.locks[].timeouts] | add) == 40000 and"
        " .locks[0].symbol == \"hot_lock\" and ([.locks[].count] | add) == 40001",
        refused);
    CHECK_EQUAL(spinpark_report("table"), 0);
    CHECK(shell("grep -q '^out of room: .* %d names dropped' table", refused));
}

TEST(names_stay_text)
{
    char longest[300];

    begin_scene();
    memset(longest, 'x', sizeof longest - 1);
    longest[sizeof longest - 1] = '\0';
    const char *const names[] = {
        "%s%n%s \"q\" \\",
        "a\033[2J\n\r\t\177\302\233\342\200\256\342\200\254b",
        "\377\300\200\355\240\200 \303\251\342\202",
        "\351\216\226\351\216\226\351\216\226\351\216\226\351\216\226 and a tail that is too long",
        longest,
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        CHECK_EQUAL(spinpark_name(&cold_locks[i], names[i]), 0);
        stage_timeout(&cold_locks[i]);
    }
    CHECK_EQUAL(spinpark_name(NULL, "nothing"), EINVAL);
    (void)setlocale(LC_ALL, "");

    EXPECT(
        "%s",
        ".locks | sort_by(.symbol_offset) | map(.name) | .[0] == \"%s%n%s \\\"q\\\" \\\\\""
        " and .[1] == \"a\\u001b[2J\\n\\r\\t\\u007f\\u009b\\u202e\\u202cb\" and .[4] == \"x\" * 63"
        " and .[2] == \"\\ufffd\" * 6 + \" \\u00e9\\ufffd\\ufffd\"");
    CHECK_EQUAL(spinpark_report("table"), 0);
    CHECK(shell("iconv -f UTF-8 -t UTF-8 now.json table >/dev/null"));
    CHECK(shell("grep -qF 'a[2Jb' table && grep -qF '%%s%%n%%s \"q\"' table"));
    CHECK(shell("! LC_ALL=C grep -q '[[:cntrl:]]' table now.json"));
    /* The heading and every lock's line end in the same column. */
    CHECK(
        shell("grep -E ' spinpark  |worst$' table | while IFS= read -r line; do"
              " printf '%%s\\n' \"$line\" | LC_ALL=C.UTF-8 wc -L; done | uniq | xargs test 80 ="));

    CHECK_EQUAL(spinpark_name(&cold_locks[0], NULL), 0);
    EXPECT(".locks | min_by(.symbol_offset).name == null");
}

TEST(every_field_of_version_1_is_still_there)
{
    begin_scene();
    CHECK_EQUAL(spinpark_name(&hot_lock, "queue"), 0);
    stage_wait(&hot_lock, take_hot, 0);
    EXPECT(".format_version == 1");
    CHECK(shell("fields() { jq -r 'paths as $p | getpath($p) | values |"
                " \"\\($p | map(strings) | join(\".\")) \\(type)\"' \"$1\" | sort -u; };"
                "fields '%s' >then && fields now.json >now && grep -q locks.sites.offset then &&"
                " ! comm -23 then now | grep .",
                VERSION_1_SAMPLE));
}
