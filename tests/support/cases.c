#include "cases.h"

#include "tasks.h"

#include <string.h>

#define SECONDS_PER_CASE 120

static struct test_case *cases;
static struct test_case **last = &cases;

void register_case(struct test_case *added)
{
    *last = added;
    last = &added->next;
}

static int run_all(void)
{
    int passed = 0;
    int failed = 0;
    int skipped = 0;

    for (const struct test_case *each = cases; each; each = each->next) {
        const pid_t child = fork_checked();
        if (child == 0) {
            alarm(SECONDS_PER_CASE);
            each->run();
            _Exit(0);
        }
        const int status = await_exit(child);
        passed += status == 0;
        skipped += status == EXIT_SKIPPED;
        if (status != 0 && status != EXIT_SKIPPED) {
            failed++;
            (void)fprintf(stderr, "FAILED with status %d: %s\n", status, each->name);
        }
    }
    printf("%d passed, %d failed, %d skipped\n", passed, failed, skipped);
    return failed != 0;
}

int main(int argc, char **argv)
{
    if (argc == 1)
        return run_all();
    for (const struct test_case *each = cases; each; each = each->next) {
        if (argc == 2 && strcmp(each->name, argv[1]) == 0) {
            each->run();
            return 0;
        }
    }
    (void)fprintf(stderr, "usage: %s [CASE], where CASE is one of:\n", argv[0]);
    for (const struct test_case *each = cases; each; each = each->next)
        (void)fprintf(stderr, "  %s\n", each->name);
    return 2;
}
