#include "common.h"

#include "base/log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: spinpark run [--mutex] [--report[=PATH]] [--set NAME=VALUE]... [--] PROGRAM "
    "[ARGUMENT]...\n"
    "       spinpark record [-o FILE] [--replace] [--top=N] [--set NAME=VALUE]...\n"
    "                       [--delay=TIME] [--duration=TIME] [--] PROGRAM [ARGUMENT]...\n"
    "       spinpark record [-o FILE] [--top=N] [--delay=TIME] [--duration=TIME]\n"
    "                       [--stop-running] -p PID\n"
    "       spinpark report [--format=table|json|folded|svg|pprof] [--blame=holders|waiters]\n"
    "                       [--top=N] FILE\n"
    "       spinpark diff [--fail-above=PERCENT] [--top=N] OLD NEW\n"
    "       spinpark top [--once] [--top=N] [--stop-running] PID\n"
    "       spinpark why [--format=text|json] [--stop-running] PID|CORE\n"
    "       spinpark settings\n"
    "       spinpark --help | --version\n"
    "\n"
    "run       Run a program with spinpark in place of its pthread spinlocks.\n"
    "  --mutex           Also speed up its mutexes, conditions and reader-writer locks.\n"
    "  --report[=PATH]   At exit, list the contended locks on stderr or in PATH.\n"
    "                    %p is the process id, and a .json name selects JSON.\n"
    "  --set NAME=VALUE  Change a setting, as in --set SPIN_MAX=20us.\n"
    "record    Run a program, and find who waits for its locks and who holds them.\n"
    "  -o, --output FILE Save the report there, not in spinpark.json.\n"
    "  --replace         Also put spinpark in place of the program's locks.\n"
    "  -p, --pid PID     Sample a running process, or read a running `spinpark record`.\n"
    "  --delay=TIME      Leave out the first TIME, as in --delay=10s.\n"
    "  --duration=TIME   Save the report after TIME. The program goes on.\n"
    "report    Show a saved report.\n"
    "  --format=FORMAT   A table, JSON, folded stacks, a flame graph, or a pprof profile.\n"
    "  --blame=WHOM      Show the stacks of the holders, or of the waiters.\n"
    "  --top=N           Show the worst N locks. Also for record, diff and top.\n"
    "diff      Show how the waiting for each lock changed from one report to another.\n"
    "  --fail-above=50%  Exit with 1 if a lock that matters got worse by more than that.\n"
    "top       Show the hottest locks of a process or a `spinpark record` every second.\n"
    "  --once            Show one second, and exit.\n"
    "why       Explain why any process, or the one in a core file, hangs. Exit with 1\n"
    "          for a deadlock or an abandoned lock.\n"
    "  --stop-running    Where perf events are forbidden, stop running threads to copy their\n"
    "                    stacks. That can cut a large write short. Also for record and top.\n"
    "settings  List each setting with its default, the value in force and its meaning.\n"
    "\n"
    "The exit status is the program's, or 125 if spinpark itself fails, 126 if the\n"
    "program cannot be executed, and 127 if it is not found.\n";

void fail(const char *format, ...)
{
    char message[BUFSIZ];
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

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        fail("out of memory");
    return memory;
}

/* The room doubles whenever the count reaches a power of two. */
void *with_room(void *array, size_t count, size_t size)
{
    if (count & (count - 1))
        return array;
    array = reallocarray(array, count ? 2 * count : 1, size);
    if (!array)
        fail("out of memory");
    return array;
}

FILE *open_text(char **text, size_t *length)
{
    FILE *stream = open_memstream(text, length);
    if (!stream)
        fail("out of memory");
    return stream;
}

void close_text(FILE *stream)
{
    if (fclose(stream) != 0)
        fail("out of memory");
}

void set_variable(const char *name, const char *value)
{
    if (setenv(name, value, 1) != 0)
        fail("cannot set %s: %s", name, strerror(errno));
}

int next_option(char **arguments, const char *letters, const struct option *options)
{
    int count = 0;
    while (arguments[count])
        count++;

    const int option = getopt_long(count, arguments, letters, options, NULL);
    const char *last = arguments[optind - 1];
    if (option == 'h')
        show_help();
    if (option == ':' || (option > 0 && optarg && !*optarg))
        fail_usage("a value must follow", *last ? last : arguments[optind - 2]);
    if (option == '?')
        fail_usage("unknown option",
                   optopt && strncmp(last, "--", 2) != 0 ? formatted("-%c", optopt) : last);
    return option;
}

const char *only_operand(char **arguments, const char *what)
{
    if (!arguments[optind])
        fail_usage(formatted("%s must follow", what), arguments[0]);
    if (arguments[optind + 1])
        fail_usage("unexpected argument", arguments[optind + 1]);
    return arguments[optind];
}

size_t rows_from(const char *text)
{
    char *end = NULL;
    const long rows = strtol(text, &end, 10);

    if (*end || rows < 1)
        fail_usage("--top takes a number from 1 up, not", text);
    return (size_t)rows;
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
