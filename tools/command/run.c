/* `spinpark run`: turns its options into variables, checks them, and becomes the program. */
#include "verbs.h"

#include "common.h"
#include "inspect.h"
#include "launch.h"
#include "paths.h"
#include "recording/keeper.h"

int run(const char *invoked_as, char **arguments)
{
    static const struct option options[] = {
        {"mutex", no_argument, NULL, 'm'},
        {"report", optional_argument, NULL, 'r'},
        {"set", required_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},
        {NULL, 0, NULL, 0},
    };
    bool replaces_mutexes = false;

    for (int option; (option = next_option(arguments, "+:h", options)) != -1;) {
        if (option == 'm')
            replaces_mutexes = true;
        else if (option == 'r')
            set_setting(SETTING_REPORT, optarg ? optarg : "stderr");
        else
            take_assignment(optarg);
    }

    char **program = program_to_launch(arguments);
    const char *self = find_self(invoked_as);
    add_preload(self, replaces_mutexes ? widest_preload() : SPIN_PRELOAD);
    warn_if_preload_cannot_apply(find_program(*program), self);
#ifndef RECORD_LACKS
    start_keeper();
#endif
    return become(program);
}
