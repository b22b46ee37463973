/* spinpark_set() and spinpark_get(), and the values that the lock then reads. */
#include "cases.h"
#include "crowd.h"
#include "oracle.h"

static const char *get(const char *name)
{
    static char value[LONGEST_PATH];
    CHECK_EQUAL(spinpark_get(name, value, sizeof value), 0);
    return value;
}

#define CHECK_SETTING(name, expected) CHECK(strcmp(get(name), expected) == 0)

TEST(defaults_are_in_force_and_in_range)
{
    for (int id = 0; id < SETTINGS; id++) {
        const struct setting_row *row = &spk_setting_rows[id];
        const struct parsed initial = {.value = row->initial};
        CHECK(row->initial < CELL_LONG || row->initial == NEVER);
        check_round_trip(row, &initial);
        if (row->kind != KIND_COUNT)
            CHECK_EQUAL(setting((enum setting_id)id), row->initial);
    }
}

TEST(names_take_any_case_with_or_without_the_prefix)
{
    set("spinpark_Fair_After", "7 MS");
    CHECK_EQUAL(setting(SETTING_FAIR_AFTER), MS(7));
    CHECK_SETTING("fair_after", "7ms");
    CHECK_SETTING("SPINPARK_FAIR_AFTER", "7ms");
}

TEST(a_refused_call_changes_nothing)
{
    char small[4] = "xxx";

    set("FAIR_AFTER", "12ms");
    errno = EDOM;
    CHECK_EQUAL(spinpark_set("FAIR_AFTER", "20"), EINVAL);
    CHECK_EQUAL(spinpark_set("FAIR", "1ms"), ENOENT);
    CHECK_EQUAL(spinpark_set("SPINPARK_", "1ms"), ENOENT);
    CHECK_EQUAL(spinpark_set(NULL, "1ms"), ENOENT);
    CHECK_EQUAL(spinpark_get(NULL, small, sizeof small), ENOENT);
    CHECK_EQUAL(spinpark_get("FAIR_AFTER", NULL, 0), ERANGE);
    CHECK_EQUAL(spinpark_get("FAIR_AFTER", small, sizeof small), ERANGE);
    CHECK_EQUAL(small[0], '\0');
    CHECK_EQUAL(errno, EDOM);
    CHECK_SETTING("FAIR_AFTER", "12ms");

    set("FAIR_AFTER", "2ms");
    CHECK_EQUAL(spinpark_get("FAIR_AFTER", small, sizeof small), 0);
}

TEST(an_empty_value_restores_the_default)
{
    set("RESCUE_AFTER", "17s");
    set("RESCUE_AFTER", NULL);
    CHECK_EQUAL(setting(SETTING_RESCUE_AFTER), spk_setting_rows[SETTING_RESCUE_AFTER].initial);
    set("REPORT", " '/nowhere/a b.json'\r");
    CHECK_SETTING("REPORT", "/nowhere/a b.json");
    set("REPORT", "STDERR");
    CHECK_SETTING("REPORT", "stderr");
    set("REPORT", "");
    CHECK_SETTING("REPORT", "");
}

TEST(times_of_every_size_are_stored_exactly)
{
    for (uint64_t power = 2; power < LONGEST_TIME; power *= 2) {
        for (uint64_t time = power - 1; time <= power + 1; time++) {
            char text[LONGEST_VALUE];
            snprintf(text, sizeof text, "%lluns", (unsigned long long)time);
            set("FAIR_AFTER", text);
            set("FAIR_AFTER", get("FAIR_AFTER"));
            CHECK_EQUAL(setting(SETTING_FAIR_AFTER), time);
        }
    }
}

TEST(a_default_spin_bound_yields_and_else_the_maximum_wins)
{
    set("SPIN_MAX", "0");
    CHECK_SETTING("SPIN_MIN", "0");
    set("SPIN_MIN", "900ms");
    CHECK_SETTING("SPIN_MIN", "0");
    CHECK_SETTING("SPIN_MAX", "0");
    set("SPIN_MAX", NULL);
    CHECK_SETTING("SPIN_MIN", "900ms");
    CHECK_SETTING("SPIN_MAX", "900ms");
}

TEST(auto_spinners_follow_the_cpus)
{
    cpu_set_t cpus;

    set("SPINNERS", "63");
    CHECK_SETTING("SPINNERS", "63");
    CPU_ZERO(&cpus);
    CPU_SET((size_t)sched_getcpu(), &cpus);
    CHECK_EQUAL(sched_setaffinity(0, sizeof cpus, &cpus), 0);
    set("SPINNERS", "auto");
    CHECK_SETTING("SPINNERS", "1");
}

static int stop;
static unsigned changes;

/* Both halves of each value are the same number, which a torn one would not have. */
static void *store_long_times(void *unused)
{
    for (unsigned turn = 0; !PEEK(stop); turn++) {
        spk_setting_store(SETTING_FAIR_AFTER, (turn % 1000 + 1) * UINT64_C(0x100000001));
        POST(changes, turn + 1);
    }
    return unused;
}

static void check_whole(int unused)
{
    const uint64_t value = setting(SETTING_FAIR_AFTER);
    (void)unused;
    CHECK(value != 0 && value >> 32 == (uint32_t)value);
}

TEST(a_changing_value_is_whole_in_other_threads_and_signal_handlers)
{
    handle_signal(SIGUSR1, check_whole);
    const pthread_t writer = start_thread(store_long_times, NULL);

    AWAIT(PEEK(changes) > 0);
    for (const uint64_t end = now_ns() + MS(300); now_ns() < end; sleep_ns(US(20))) {
        for (int i = 0; i < 1000; i++)
            check_whole(0);
        CHECK_EQUAL(pthread_kill(writer, SIGUSR1), 0);
    }
    POST(stop, 1);
    join_thread(writer);
}

static void *set_until_stopped(void *unused)
{
    do
        set("FAIR_AFTER", "1h");
    while (!PEEK(stop));
    return unused;
}

TEST(a_child_forked_during_a_change_can_make_its_own)
{
    const pthread_t writer = start_thread(set_until_stopped, NULL);

    for (int round = 0; round < 100; round++) {
        const pid_t child = fork_checked();
        if (child == 0) {
            alarm(20);
            set("FAIR_AFTER", "1ms");
            _Exit(0);
        }
        join_process(child);
    }
    POST(stop, 1);
    join_thread(writer);
}

TEST(settings_can_change_while_locks_are_in_use)
{
    static const char *const changing[][4] = {
        {"SPIN_MIN", "0", "20us", ""},       {"SPIN_MAX", "0", "100us", ""},
        {"ADAPT", "off", "on", "off"},       {"SPINNERS", "1", "63", "auto"},
        {"FAIR_AFTER", "0", "never", "10s"}, {"PARK", "sleep", "never", "kernel"},
        {"MEMBARRIER", "off", "on", "on"},   {"STUCK_AFTER", "1h", "never", "1d"}};

    turn_rescue_off();
    struct crowd *crowd = add_members(new_crowd(SUBJECT_PRIVATE), IN_THREAD, 4);
    for (size_t turn = 0; turn < 9 * COUNT_OF(changing); turn++) {
        const char *const *row = changing[turn % COUNT_OF(changing)];
        set(row[0], row[1 + turn % 3]);
        sleep_ns(MS(1));
    }
    set("PARK", "kernel");
    finish_crowd(crowd);
}
