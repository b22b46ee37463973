/* A host whose arguments name what it is to do, in order. */
#ifndef TESTS_STEPS_H
#define TESTS_STEPS_H

#include "check.h"

#include <string.h>

struct step {
    const char *name;
    void (*run)(void);
};

static inline void run_steps(const struct step *steps, size_t count, char **names)
{
    for (; *names; names++) {
        size_t step = 0;
        while (strcmp(steps[step].name, *names) != 0)
            CHECK(++step < count);
        steps[step].run();
    }
}

#endif
