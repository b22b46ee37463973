/* Prints the table that docs/settings.md must contain. */
#include "settings/schema.h"

#include <stdio.h>

int main(void)
{
    for (const struct setting_row *row = spk_setting_rows; row < spk_setting_rows + SETTINGS;
         row++) {
        char line[256];
        struct text text = spk_text_in(line, sizeof line);

        spk_text_add(&text, "| `" SETTING_PREFIX "%s` | `", row->name);
        spk_describe_value(&text, row, spk_setting_default(row));
        spk_text_add(&text, "` | ");
        spk_describe_accepted(&text, row);
        printf("%s | %s |\n", line, row->meaning);
    }
    return 0;
}
