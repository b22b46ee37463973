#include "common.h"

#include "base/log.h"
#include "settings/schema.h"

#include <errno.h>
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
    spk_log("%s", message);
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

void finish(int status)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        fail("cannot write the output: %s", strerror(errno));
    exit(status);
}

void print_help(FILE *stream)
{
    fputs(help, stream);
}

void show_help(void)
{
    print_help(stdout);
    finish(EXIT_SUCCESS);
}
