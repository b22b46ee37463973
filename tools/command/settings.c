/* `spinpark settings`: lists what the environment amounts to. */
#include "verbs.h"

#include "common.h"
#include "settings/choices.h"
#include "settings/environment.h"

#include <stdlib.h>
#include <string.h>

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

void show_settings(char **arguments)
{
    if (arguments[1])
        fail_usage("unexpected argument", arguments[1]);

    const bool good = spk_read_environment(true);
    list_settings();
    finish(good ? EXIT_SUCCESS : EXIT_OWN_FAILURE);
}
