/* `spinpark why`: says what the threads of a process or a core file wait for, and for whom. */
#include "verbs.h"

#include "common.h"
#include "hang/describe.h"
#include "hang/print.h"
#include "outside/runners.h"
#include "outside/tasks.h"
#include "render/fields.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define EXIT_HUNG 1

/* A core file that is named by a number alone is given as ./NUMBER. */
static struct survey survey_of(const char *operand)
{
    if (!*operand || operand[strspn(operand, "0123456789")])
        return survey_core(operand);

    /* It should not queue for a CPU behind the threads that it looks at. Failing a higher priority,
     * Linux may give each session a share of its own. */
    if (setpriority(PRIO_PROCESS, 0, PRIO_MIN) != 0)
        (void)setsid();
    return survey_process(find_process(operand));
}

void show_why(char **arguments)
{
    static const struct option options[] = {
        {"format", required_argument, NULL, 'f'},
        {"stop-running", no_argument, NULL, 'S'},
        {"help", no_argument, NULL, 'h'},
        {NULL, 0, NULL, 0},
    };
    bool wants_json = false;

    for (int option; (option = next_option(arguments, ":h", options)) != -1;) {
        if (option == 'S')
            allow_stopping_runners();
        else if (!(wants_json = strcmp(optarg, "json") == 0) && strcmp(optarg, "text") != 0)
            fail_usage("--format takes text or json, not", optarg);
    }

    struct survey survey = survey_of(only_operand(arguments, "a process id or a core file"));
    const struct locks locks = find_locks(&survey);
    const struct findings findings = judge(&survey, locks);
    note_missed_runners(&survey);

    const json_t *hang = describe_hang(&survey, locks, findings);
    if (wants_json)
        (void)print_json(stdout, hang);
    else
        print_hang(hang);
    finish(findings.count && findings.all[0]->verdict <= VERDICT_ABANDONED ? EXIT_HUNG
                                                                           : EXIT_SUCCESS);
}
