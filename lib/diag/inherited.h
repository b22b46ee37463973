/* Tells a child that merely inherited a request for diagnostics from the process that was asked. */
#ifndef SPK_INHERITED_H
#define SPK_INHERITED_H

#include "os/os.h"

#include <string.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): POSIX has it in no header */

/* Whether the parent began with the same value. `prefix` is a variable's name and "=". */
static inline bool has_inherited(const char *prefix)
{
    for (char **variable = environ; variable && *variable; variable++)
        if (strncmp(*variable, prefix, strlen(prefix)) == 0)
            return spk_os_parent_started_with(*variable);
    return false;
}

#endif
