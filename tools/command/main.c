/* The spinpark command: picks the verb. */
#include "common.h"
#include "verbs.h"

#include <stdlib.h>
#include <string.h>

int main(int count, char **arguments)
{
    if (count < 2) {
        print_help(stderr);
        return EXIT_OWN_FAILURE;
    }

    const char *command = arguments[1];
    if (strcmp(command, "run") == 0)
        return run(arguments[0], arguments + 1);
    if (strcmp(command, "record") == 0)
        return record(arguments[0], arguments + 1);

    const char *last = arguments[count - 1];
    if (strcmp(last, "--help") == 0 || strcmp(last, "-h") == 0 || strcmp(command, "help") == 0)
        show_help();
    if (strcmp(command, "--version") == 0) {
        puts("spinpark " SPINPARK_VERSION);
        finish(EXIT_SUCCESS);
    }
    if (strcmp(command, "report") == 0)
        show_report(arguments + 1);
    if (strcmp(command, "diff") == 0)
        show_diff(arguments + 1);
    if (strcmp(command, "top") == 0)
        show_top(arguments + 1);
    if (strcmp(command, "why") == 0)
        show_why(arguments + 1);
    if (strcmp(command, "settings") != 0)
        fail_usage(*command == '-' ? "unknown option" : "unknown command", command);
    show_settings(arguments + 1);
}
