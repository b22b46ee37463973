/* `spinpark top`: shows what a running `spinpark record` has recorded in the last second. */
#include "verbs.h"

#include "common.h"
#include "os/os.h"
#include "profile/format/cells.h"
#include "recording/collect.h"
#include "recording/copy.h"
#include "recording/share.h"
#include "render/table.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define CURSOR_HOME  "\033[H"
#define CLEAR_TO_END "\033[K"
#define CLEAR_BELOW  "\033[J"

static pid_t process_named(const char *text)
{
    char *end = NULL;
    const long process = strtol(text, &end, 10);

    if (*end || process <= 0 || process > INT_MAX)
        fail_usage("top takes the process id of a `spinpark record`, not", text);
    return (pid_t)process;
}

/* Draws over the previous screen, with as much of the text as fits. */
static void draw(const char *text, struct winsize size)
{
    int row = 0;
    int column = 0;

    fputs(CURSOR_HOME CLEAR_TO_END, stdout);
    while (*text && row < size.ws_row - 1) {
        const char *start = text;
        const uint32_t character = spk_next_character(&text);

        column += spk_columns_of(character);
        if (character == '\n') {
            fputs("\n" CLEAR_TO_END, stdout);
            row++;
            column = 0;
        } else if (column <= size.ws_col) {
            fwrite(start, 1, (size_t)(text - start), stdout);
        }
    }
    fputs(CLEAR_BELOW, stdout);
}

static void show(const json_t *report, size_t rows, bool once)
{
    const struct table_style style = {
        .shows = {[ROLE_HOLDER] = true}, .locks = rows, .stacks = 3, .callers = 0, .is_live = true};
    struct winsize size = {0};
    char *text = NULL;
    size_t length = 0;
    FILE *table = open_text(&text, &length);

    print_table(table, report, style);
    close_text(table);
    if (!once && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0)
        draw(text, size);
    else
        printf("%s%s", text, once ? "" : "\n");
    free(text);
}

void show_top(char **arguments)
{
    static const struct option options[] = {
        {"once", no_argument, NULL, '1'},
        {"top", required_argument, NULL, 't'},
        {"help", no_argument, NULL, 'h'},
        {NULL, 0, NULL, 0},
    };
    size_t rows = 20;
    bool once = false;

    for (int option; (option = next_option(arguments, ":h", options)) != -1;) {
        if (option == 't')
            rows = rows_from(optarg);
        else
            once = true;
    }

    const pid_t process = process_named(only_operand(arguments, "a process id"));
    const struct view view = view_recording(process);
    struct namer *namer = new_namer();
    struct recording *before = copy_recording(view.recording);
    uint64_t began = spk_os_now();

    do {
        sleep(1);
        struct recording *after = copy_recording(view.recording);
        const uint64_t now = spk_os_now();
        struct recording *change = copy_recording(after);

        subtract_recording(change, before);
        json_t *report = collect_report(change, &(struct run){NULL, process, now - began}, namer);
        show(report, rows, once);
        json_decref(report);
        free_recording(change);
        free_recording(before);
        before = after;
        began = now;
    } while (!once && fflush(stdout) == 0 && is_still_recording(&view));
    finish(EXIT_SUCCESS);
}
