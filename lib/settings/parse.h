/* Reads a value as people and env files write it. Pure: no locale, no state, no output. */
#ifndef SPK_SETTINGS_PARSE_H
#define SPK_SETTINGS_PARSE_H

#include "schema.h"

struct parsed {
    const char *problem; /* NULL, or what is wrong, such as "is negative" */
    bool unset;          /* the value is empty */
    uint64_t value;      /* as setting() gives it; for a destination, whether there is one */
    struct span text;    /* without blanks and quotes; for a destination, "stderr" or the path */
};

struct span spk_without_blanks_and_quotes(struct span text);

struct parsed spk_parse_setting(const struct setting_row *row, const char *value);

#endif
