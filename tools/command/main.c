/* The spinpark command: its help, its list of settings, and the way to `run`. */
#include "command.h"

#include "say.h"
#include "settings/choices.h"
#include "settings/environment.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: spinpark run [--report[=PATH]] [--set NAME=VALUE]... [--] PROGRAM [ARGUMENT]...\n"
    "       spinpark settings\n"
    "       spinpark --help | --version\n"
    "\n"
    "run       Run a program with spinpark in place of its pthread spinlocks.\n"
    "  --report[=PATH]   At exit, list the contended locks on stderr or in PATH.\n"
    "                    %p is the process id, and a .json name selects JSON.\n"
    "  --set NAME=VALUE  Change a setting, as in --set SPIN_MAX=20us.\n"
    "settings  List each setting with its default, the value in force and its meaning.\n"
    "\n"
    "The exit status is the program's, or 125 if spinpark itself fails, 126 if the\n"
    "program cannot be executed, and 127 if it is not found.\n";

void fail(const char *format, ...)
{
    char message[LONGEST_PATH];
    struct text text = spk_text_in(message, sizeof message);
    va_list arguments;

    va_start(arguments, format);
    spk_text_add_list(&text, format, arguments);
    va_end(arguments);
    spk_say("%s", message);
    exit(EXIT_OWN_FAILURE);
}

void fail_usage(const char *problem, const char *argument)
{
    fail("%s '%s'; try 'spinpark --help'", problem, argument);
}

char *formatted(const char *format, ...)
{
    char *string = NULL;
    va_list arguments;

    va_start(arguments, format);
    const int length = vasprintf(&string, format, arguments);
    va_end(arguments);
    if (length < 0)
        fail("out of memory");
    return string;
}

__attribute__((noreturn)) static void finish(int status)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        fail("cannot write the output: %s", strerror(errno));
    exit(status);
}

void show_help(void)
{
    fputs(help, stdout);
    finish(EXIT_SUCCESS);
}

static void list_settings(void)
{
    static const char columns[] = "%-*s%-13s %-8s %-9s %s\n";
    const int prefix_width = (int)strlen(SETTING_PREFIX);

    printf(columns, prefix_width, "SETTING", "", "DEFAULT", "IN FORCE", "MEANING");
    for (int id = 0; id < SETTINGS; id++) {
        const struct setting_row *row = &spk_setting_rows[id];
        char initial[LONGEST_VALUE];
        char in_force[LONGEST_PATH];
        struct text text = spk_text_in(initial, sizeof initial);

        spk_describe_value(&text, row, spk_setting_default(row));
        text = spk_text_in(in_force, sizeof in_force);
        spk_describe_in_force(&text, (enum setting_id)id);
        printf(columns, prefix_width, SETTING_PREFIX, row->name, initial,
               *in_force ? in_force : "off", row->meaning);
    }
}

int main(int count, char **arguments)
{
    if (count < 2) {
        fputs(help, stderr);
        return EXIT_OWN_FAILURE;
    }

    const char *command = arguments[1];
    if (strcmp(command, "run") == 0)
        return run(arguments[0], arguments + 2);

    const char *last = arguments[count - 1];
    if (strcmp(last, "--help") == 0 || strcmp(last, "-h") == 0 || strcmp(command, "help") == 0)
        show_help();
    if (strcmp(command, "--version") == 0) {
        puts("spinpark " SPINPARK_VERSION);
        finish(EXIT_SUCCESS);
    }
    if (strcmp(command, "settings") != 0)
        fail_usage(*command == '-' ? "unknown option" : "unknown command", command);
    if (count > 2)
        fail_usage("unexpected argument", arguments[2]);

    const bool good = spk_read_environment(true);
    list_settings();
    finish(good ? EXIT_SUCCESS : EXIT_OWN_FAILURE);
}
