#include "launch.h"

#include "base/log.h"
#include "common.h"
#include "diag/report_interface.h"
#include "settings/environment.h"
#include "settings/parse.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void set_setting(enum setting_id id, const char *value)
{
    set_variable(formatted(SETTING_PREFIX "%s", spk_setting_rows[id].name), value);
}

void take_assignment(const char *assignment)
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

char **program_to_launch(char **arguments)
{
    char **program = arguments + optind;

    if (!*program)
        fail_usage("a program must follow", arguments[0]);
    make_report_path_absolute();
    /* Silently at first, since the library will make any remark that does not stop the run. */
    if (!spk_read_environment(false)) {
        (void)spk_read_environment(true);
        fail("not starting %s, because of a bad setting", *program);
    }
    return program;
}

int become(char **program)
{
    if (setting(SETTING_REPORT))
        set_variable(FIRST_PID_VARIABLE, formatted("%d", (int)getpid()));
    execvp(*program, program);

    const int error = errno;
    spk_log("cannot run %s: %s", *program, strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
}
