/* `spinpark run`: turns its options into variables, checks them, and becomes the program. */
#include "verbs.h"

#include "base/log.h"
#include "common.h"
#include "inspect.h"
#include "paths.h"
#include "settings/environment.h"
#include "settings/parse.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void set_setting(enum setting_id id, const char *value)
{
    set_variable(formatted(SETTING_PREFIX "%s", spk_setting_rows[id].name), value);
}

static void take_assignment(const char *assignment)
{
    const struct span name = {assignment, strchr(assignment, '=')};
    if (!name.end || name.end == name.start)
        fail_usage("--set takes NAME=VALUE, not", assignment);

    const enum setting_id id = spk_setting_named(name);
    if (id == SETTINGS) {
        spk_complain_of_name(name);
        exit(EXIT_OWN_FAILURE);
    }
    set_setting(id, name.end + 1);
}

/* What follows the prefix, or NULL. */
static const char *after(const char *prefix, const char *argument)
{
    return strncmp(argument, prefix, strlen(prefix)) == 0 ? argument + strlen(prefix) : NULL;
}

/* Returns the program and its arguments. */
static char **take_options(char **arguments)
{
    while (*arguments && **arguments == '-') {
        const char *option = *arguments++;
        const char *report = after("--report=", option);

        if (strcmp(option, "--") == 0)
            break;
        if (strcmp(option, "--help") == 0 || strcmp(option, "-h") == 0)
            show_help();
        else if (strcmp(option, "--report") == 0)
            set_setting(SETTING_REPORT, "stderr");
        else if (report && *report)
            set_setting(SETTING_REPORT, report);
        else if (after("--set=", option))
            take_assignment(after("--set=", option));
        else if (strcmp(option, "--set") == 0 && *arguments)
            take_assignment(*arguments++);
        else if (report || strcmp(option, "--set") == 0)
            fail_usage("a value must follow", option);
        else
            fail_usage("unknown option", option);
    }
    if (!*arguments)
        fail_usage("a program must follow", "run");
    return arguments;
}

/* The program, or one that it starts, may change directory before the report is written. */
static void make_report_path_absolute(void)
{
    const char *value = getenv(SETTING_PREFIX "REPORT");
    const struct parsed report =
        spk_parse_setting(&spk_setting_rows[SETTING_REPORT], value ? value : "");
    char directory[LONGEST_PATH];
    char path[3 * LONGEST_PATH];
    struct text text = spk_text_in(path, sizeof path);

    if (report.problem || !report.value || spk_span_is(report.text, "stderr") ||
        *report.text.start == '/')
        return;
    if (!getcwd(directory, sizeof directory))
        fail("cannot find the current directory, for the report: %s", strerror(errno));
    for (const char *at = directory; *at; at++)
        spk_text_add(&text, "%.*s%s", 1, at, *at == '%' ? "%" : "");
    spk_text_add(&text, "/%.*s", (int)span_length(report.text), report.text.start);
    set_setting(SETTING_REPORT, path);
}

int run(const char *invoked_as, char **arguments)
{
    char **program = take_options(arguments);

    make_report_path_absolute();
    /* Silently at first, since the library will make any remark that does not stop the run. */
    if (!spk_read_environment(false)) {
        (void)spk_read_environment(true);
        fail("not starting %s, because of a bad setting", *program);
    }

    const char *self = find_self(invoked_as);
    arrange_preload(self);
    warn_if_preload_cannot_apply(find_program(*program), self);

    execvp(*program, program);
    const int error = errno;
    spk_log("cannot run %s: %s", *program, strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
}
