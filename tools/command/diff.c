/* `spinpark diff`: compares two reports of one program, and fails if a lock got worse. */
#include "verbs.h"

#include "base/log.h"
#include "common.h"
#include "diff/print.h"
#include "profile/format/cells.h"
#include "render/load.h"
#include "render/names.h"
#include "render/table.h"

#include <math.h>
#include <stdlib.h>

#define EXIT_WORSE 1

/* Less waiting than either of these does not matter, and one preempted holder can cause it. */
#define LEAST_WAIT_EACH_SECOND (20 * MILLISECOND)
#define LEAST_WAIT_IN_ALL      (20 * MILLISECOND)

/* A count of n events varies by about the root of n by chance. Growth must be thrice that. */
#define DEVIATIONS 3

/* ---- Whether they can be compared ---- */

static json_t *load_comparable_report(const char *path)
{
    json_t *report = load_report(path);

    if (number_in(report, "elapsed_ns") == 0)
        fail("%s covers no time, so it has no figures for each second", path);
    if (knows_holders(report) && number_in(json_object_get(report, "processes"), "followed") == 0)
        fail("%s has nothing to compare, because no process could be watched", path);
    return report;
}

/* The program that waited longest, which need not be the shell or launcher that was started. */
static const char *busiest_program(const json_t *report)
{
    const json_t *worst = json_array_get(json_object_get(report, "locks"), 0);

    if (number_in(worst, "total_wait_ns") < LEAST_WAIT_IN_ALL)
        return "";
    return spk_base_name(text_in(worst, "program"));
}

/* Two builds of one program often have different names, so the locks have the last word. */
static void check_programs(json_t *const reports[SIDES], char *const paths[SIDES],
                           bool shares_a_lock)
{
    const char *names[SIDES] = {busiest_program(reports[OLD]), busiest_program(reports[NEW])};

    if (!*names[OLD] || !*names[NEW])
        for (int side = 0; side < SIDES; side++)
            names[side] = spk_base_name(text_in(reports[side], "program"));
    if (strcmp(names[OLD], names[NEW]) == 0)
        return;

    char *old_name = cleaned(names[OLD]);
    char *new_name = cleaned(names[NEW]);
    if (!shares_a_lock)
        fail("%s and %s are reports of different programs, %s and %s", paths[OLD], paths[NEW],
             old_name, new_name);
    spk_log("these are reports of different programs, %s and %s, but they have a lock in common",
            old_name, new_name);
    free(new_name);
    free(old_name);
}

/* ---- The limit ---- */

/* The greatest ratio of new to old that passes. */
static double ratio_from(const char *text)
{
    char *end = NULL;
    const double percent = strtod(text, &end);

    if (end == text || strcmp(end + strspn(end, " "), "%") != 0 || !isfinite(percent) ||
        percent < 0)
        fail_usage("--fail-above takes a percentage such as 50%, not", text);
    return 1 + percent / 100;
}

static bool matters(const struct lock_change *lock, const double seconds[SIDES])
{
    return lock->wait[NEW] >= LEAST_WAIT_EACH_SECOND &&
           lock->wait[NEW] * seconds[NEW] >= LEAST_WAIT_IN_ALL;
}

static bool grew_beyond_chance(const double rate[SIDES], const double seconds[SIDES])
{
    const double growth = rate[NEW] - rate[OLD];
    const double variance = rate[OLD] / seconds[OLD] + rate[NEW] / seconds[NEW];

    return growth * growth > DEVIATIONS * DEVIATIONS * variance;
}

static bool print_what_got_worse(const struct changes *changes, double ratio)
{
    bool is_any_worse = false;

    for (size_t i = 0; i < changes->count; i++) {
        const struct lock_change *lock = &changes->locks[i];
        const bool in_time = lock->wait[NEW] > ratio * lock->wait[OLD];
        const bool in_number = lock->waits[NEW] > ratio * lock->waits[OLD] &&
                               grew_beyond_chance(lock->waits, changes->seconds);

        if (matters(lock, changes->seconds) && (in_time || in_number)) {
            print_growth(stdout, changes, lock, !in_time);
            is_any_worse = true;
        }
    }
    return is_any_worse;
}

void show_diff(char **arguments)
{
    static const struct option options[] = {
        {"fail-above", required_argument, NULL, 'f'},
        {"top", required_argument, NULL, 't'},
        {"help", no_argument, NULL, 'h'},
        {NULL, 0, NULL, 0},
    };
    size_t most_locks = FULL_TABLE.locks;
    double ratio = 0; /* no limit */

    for (int option; (option = next_option(arguments, ":h", options)) != -1;) {
        if (option == 'f')
            ratio = ratio_from(optarg);
        else
            most_locks = rows_from(optarg);
    }

    char *const *paths = arguments + optind;
    if (!paths[OLD] || !paths[NEW])
        fail_usage("an old and a new report must follow", arguments[0]);
    if (paths[SIDES])
        fail_usage("unexpected argument", paths[SIDES]);

    json_t *reports[SIDES];
    for (int side = 0; side < SIDES; side++)
        reports[side] = load_comparable_report(paths[side]);
    const struct changes changes = compare_reports(reports);
    check_programs(reports, paths, changes.shares_a_lock);
    print_changes(stdout, &changes, most_locks);
    finish(ratio > 0 && print_what_got_worse(&changes, ratio) ? EXIT_WORSE : EXIT_SUCCESS);
}
