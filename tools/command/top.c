/* `spinpark top`: shows the waits of the last second, from a recording or from samples. */
#include "verbs.h"

#include "common.h"
#include "feed.h"
#include "outside/runners.h"
#include "profile/format/cells.h"
#include "render/names.h"
#include "render/table.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define CURSOR_HOME  "\033[H"
#define CLEAR_TO_END "\033[K"
#define CLEAR_BELOW  "\033[J"

/* Draws over the previous screen, with as much of the text as fits. */
static void draw(const char *text, struct winsize size)
{
    int row = 0;
    int column = 0;

    fputs(CURSOR_HOME CLEAR_TO_END, stdout);
    while (*text && row < size.ws_row - 1) {
        const char *start = text;
        const uint32_t character = spk_next_character(&text);

        column += columns_of(character);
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
        {"stop-running", no_argument, NULL, 'S'},
        {"help", no_argument, NULL, 'h'},
        {NULL, 0, NULL, 0},
    };
    size_t rows = 20;
    bool once = false;

    for (int option; (option = next_option(arguments, ":h", options)) != -1;) {
        if (option == 't')
            rows = rows_from(optarg);
        else if (option == 'S')
            allow_stopping_runners();
        else
            once = true;
    }

    struct feed *feed = feed_of_process(only_operand(arguments, "a process id"));
    bool goes_on = true;

    while (goes_on) {
        goes_on = follow_feed(feed, SECOND, -1) && !once;

        json_t *report = report_feed(feed);
        show(report, rows, once);
        json_decref(report);
        goes_on &= fflush(stdout) == 0;
    }
    finish(EXIT_SUCCESS);
}
