#include "machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
static const struct machine machines[] = {
    /* name   sockets cores ways local remote atomic relax  wake */
    {"itanium",   8,   32,   1,   100,   300,    20,    5,  5000},
    {"power",     1,    8,   4,    60,    60,    30,    5,  5000},
    {"xeon",      8,   64,   2,   100,   210,    10,    5,  5000},
    {"epyc",      1,    2,   1,    50,    50,     5,   25, 20000},
};
/* clang-format on */

const struct machine *the_machine(void)
{
    static const struct machine *chosen;
    if (chosen)
        return chosen;

    const char *name = getenv("MODEL_MACHINE");
    for (size_t i = 0; name && i < sizeof machines / sizeof *machines; i++)
        if (strcmp(name, machines[i].name) == 0)
            return chosen = &machines[i];
    fputs("model: set MODEL_MACHINE to itanium, power, xeon or epyc\n", stderr);
    exit(2);
}
