#include "check.h"
#include "replay.h"
#include "rules.h"
#include "setup.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const char usage[] =
    "usage: %s [--depth=N | --preemptions=N | --quick] [--weak[er]] [--weaken=FILE:LINE]\n"
    "          [--replay=SCHEDULE] [PATTERN...]\n"
    "Explores the scenarios whose KIND/NAME matches a shell pattern, or all of them.\n"
    "N, from -1 to 4, moves each scenario's bound on preemptions or, without one, disturbances.\n"
    "--quick raises the preemptions from 1, and stops once a search is no longer small.\n"
    "--weak and --weaker allow any scenario one or two reorderings.\n"
    "--weaken takes the ordering on that line away, and stops at the first broken rule.\n";

#define SMALL_SEARCH      15000 /* states; one more preemption makes several times as many */
#define QUICK_PREEMPTIONS 6

enum outcome {
    PASSED,
    FAILED,
    WAS_SMALL
};

static const char *program;
static bool is_quick;
static int depth;
static unsigned preemptions; /* or 0 for each scenario's own */
static struct schedule schedule;
static bool replays;
static unsigned more_options;
static const char *weakened;

/* The compiler's name for a file may have directories in front. */
bool is_weakened(const char *file_and_line)
{
    return weakened && strlen(file_and_line) >= strlen(weakened) &&
           strcmp(file_and_line + strlen(file_and_line) - strlen(weakened), weakened) == 0;
}

static void deepen(struct scenario *deepened)
{
    unsigned *bound =
        deepened->preemptions == UNBOUNDED ? &deepened->disturbances : &deepened->preemptions;
    if ((int)*bound + depth > 0)
        *bound += (unsigned)depth;
}

static bool reached_its_paths(const char *name)
{
#define PATH_TEXT(name, text) text,
    static const char *const texts[] = {PATHS(PATH_TEXT)};
    const unsigned missed = scenario.reaches & ~paths_reached;

    for (int path = 0; path < PATH_COUNT; path++)
        if (missed & 1U << path)
            printf("FAIL %s: never reached %s\n", name, texts[path]);
    return !missed;
}

static enum outcome explore(const char *name, bool is_last)
{
    const size_t states = search(&schedule, INT_MAX);
    const char *const rule = broken_rule;

    if (rule) {
        CHECK(replay(&schedule));
        printf("FAIL %s: %s\nreplay: %s --depth=%d", name, rule, program, depth);
        if (is_quick)
            printf(" --preemptions=%u", scenario.preemptions);
        if (more_options)
            printf(more_options & WEAKER ? " --weaker" : " --weak");
        if (weakened)
            printf(" --weaken=%s", weakened);
        printf(" --replay=");
        schedule_print(&schedule);
        printf(" %s\n", name);
        return FAILED;
    }
    if (!is_last && states < SMALL_SEARCH)
        return WAS_SMALL;
    if (depth >= 0 && !is_quick && !more_options && !weakened && !reached_its_paths(name))
        return FAILED;

    printf("ok   %-22s %-9s", name, scenario.script);
    printf(scenario.preemptions == UNBOUNDED ? " all" : " %3u", scenario.preemptions);
    printf(" preemptions, %u disturbances, %9zu states, %5.2f s\n", scenario.disturbances, states,
           (double)clock() / CLOCKS_PER_SEC);
    return PASSED;
}

static bool follow_schedule(const char *name)
{
    static struct schedule scratch;

    search(&scratch, schedule.cells);
    if (!replay(&schedule))
        rules_fail("the schedule is not one of this scenario and this build");
    printf("%s %s: %s\n", broken_rule ? "FAIL" : "ok  ", name,
           broken_rule ? broken_rule : "no rule is broken");
    return !broken_rule;
}

/* In a child, so that each scenario finds the library's memory untouched. */
static enum outcome run_once(struct scenario chosen, enum lock_kind kind, const char *name,
                             bool is_last)
{
    int status;
    const pid_t child = fork();

    CHECK(child >= 0);
    if (child == 0) {
        deepen(&chosen);
        chosen.options |= more_options;
        set_up(&chosen, kind);
        exit(replays ? !follow_schedule(name) : (int)explore(name, is_last));
    }
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    if (WIFSIGNALED(status))
        fprintf(stderr, "FAIL %s: %s\n", name, strsignal(WTERMSIG(status)));
    return WIFEXITED(status) ? (enum outcome)WEXITSTATUS(status) : FAILED;
}

static bool run(struct scenario chosen, enum lock_kind kind, const char *name)
{
    const unsigned most = (unsigned)min_u64(chosen.preemptions, QUICK_PREEMPTIONS);
    enum outcome outcome = WAS_SMALL;

    if (preemptions)
        chosen.preemptions = preemptions;
    if (!is_quick)
        return run_once(chosen, kind, name, true) == PASSED;
    for (chosen.preemptions = 1; outcome == WAS_SMALL; chosen.preemptions++)
        outcome = run_once(chosen, kind, name, chosen.preemptions >= most);
    return outcome == PASSED;
}

static bool read_option(const char *option)
{
    char *rest;

    if (strncmp(option, "--replay=", strlen("--replay=")) == 0)
        return replays = schedule_parse(&schedule, strchr(option, '=') + 1);
    if (strncmp(option, "--weaken=", strlen("--weaken=")) == 0)
        return *(weakened = strchr(option, '=') + 1) != '\0';
    if (strcmp(option, "--weak") == 0 || strcmp(option, "--weaker") == 0)
        return (more_options |= strcmp(option, "--weak") == 0 ? WEAK : WEAKER) != 0;
    if (strcmp(option, "--quick") == 0)
        return is_quick = true;
    if (strncmp(option, "--preemptions=", strlen("--preemptions=")) == 0)
        return (preemptions = (unsigned)strtoul(strchr(option, '=') + 1, NULL, 10)) != 0;
    if (strncmp(option, "--depth=", strlen("--depth=")) != 0)
        return false;
    const long more = strtol(strchr(option, '=') + 1, &rest, 10);
    if (*rest != '\0' || more < -1 - depth || more > 4 - depth)
        return false;
    depth += (int)more;
    return true;
}

static bool is_wanted(const char *name, char **arguments)
{
    bool has_patterns = false;

    for (; *arguments; arguments++) {
        has_patterns |= **arguments != '-';
        if (fnmatch(*arguments, name, 0) == 0)
            return true;
    }
    return !has_patterns;
}

int main(int argc, char **argv)
{
    static const char *const kinds[] = {
        [PRIVATE] = "private", [SHARED] = "shared", [PRELOADED] = "preloaded"};
    int runs = 0;
    int failures = 0;

    program = argv[0];
    for (int i = 1; i < argc; i++)
        if (argv[i][0] == '-' && !read_option(argv[i])) {
            fprintf(stderr, "bad option: %s\n", argv[i]);
            fprintf(stderr, usage, program);
            return 2;
        }

    for (unsigned kind = PRIVATE; kind <= PRELOADED; kind <<= 1)
        for (const struct scenario *each = scenarios; each->name && !(weakened && failures);
             each++) {
            char name[64];
            (void)snprintf(name, sizeof name, "%s/%s", kinds[kind], each->name);
            if ((kind & each->kinds & target_kinds) && is_wanted(name, argv + 1)) {
                runs++;
                failures += !run(*each, (enum lock_kind)kind, name);
            }
        }
    if (runs == 0)
        fprintf(stderr, "no scenario matches\n");
    return runs == 0 ? 2 : failures > 0;
}
