/* `spinpark report`: renders a saved report. */
#include "verbs.h"

#include "common.h"
#include "pprof/pprof.h"
#include "render/flame_graph.h"
#include "render/folded.h"
#include "render/load.h"
#include "render/table.h"

#include <stdlib.h>
#include <string.h>

enum format {
    TABLE,
    JSON,
    FOLDED,
    SVG,
    PPROF
};

static int choice_of(const char *value, const char *const *choices, const char *problem)
{
    for (int i = 0; choices[i]; i++)
        if (strcmp(value, choices[i]) == 0)
            return i;
    fail_usage(problem, value);
}

static void keep_first(json_t *array, size_t count)
{
    while (json_array_size(array) > count)
        json_array_remove(array, json_array_size(array) - 1);
}

void show_report(char **arguments)
{
    static const char *const formats[] = {"table", "json", "folded", "svg", "pprof", NULL};
    static const char *const roles[] = {"holders", "waiters", NULL};
    static const struct option options[] = {
        {"format", required_argument, NULL, 'f'},
        {"blame", required_argument, NULL, 'b'},
        {"top", required_argument, NULL, 't'},
        {"help", no_argument, NULL, 'h'},
        {NULL, 0, NULL, 0},
    };
    int format = TABLE;
    int blamed = ROLES;
    size_t rows = 0; /* the format's own */

    for (int option; (option = next_option(arguments, ":h", options)) != -1;) {
        if (option == 'f')
            format =
                choice_of(optarg, formats, "--format takes table, json, folded, svg or pprof, not");
        else if (option == 't')
            rows = rows_from(optarg);
        else
            blamed = choice_of(optarg, roles, "--blame takes holders or waiters, not");
    }

    const char *path = only_operand(arguments, "a file");
    json_t *report = load_report(path);
    if (blamed == ROLE_HOLDER && !knows_holders(report))
        fail("%s names no holders, because it does not come from `spinpark record`", path);

    const enum role role =
        blamed == ROLE_WAITER || !knows_holders(report) ? ROLE_WAITER : ROLE_HOLDER;
    struct table_style style = FULL_TABLE;
    style.shows[ROLE_HOLDER] = blamed != ROLE_WAITER;
    style.shows[ROLE_WAITER] = blamed != ROLE_HOLDER;
    if (rows && format == TABLE)
        style.locks = rows;
    else if (rows)
        keep_first(json_object_get(report, "locks"), rows);

    if (format == TABLE)
        print_table(stdout, report, style);
    else if (format == JSON)
        (void)print_json(stdout, report);
    else if (format == FOLDED)
        print_folded(stdout, report, role);
    else if (format == SVG)
        print_flame_graph(stdout, report, role);
    else
        print_pprof(report, role);
    finish(EXIT_SUCCESS);
}
