/* Tune it: the settings of spinpark(7), from the environment or from the program. */
#include <spinpark.h>
#include <stdio.h>

static int show(const char *name)
{
    char value[32];
    const int error = spinpark_get(name, value, sizeof value);
    if (!error)
        printf("%s is %s\n", name, value);
    return error;
}

int main(void)
{
    if (show("SPINPARK_SPIN_MAX") != 0)
        return 1;
    if (spinpark_set("SPINPARK_FAIR_AFTER", "5ms") != 0)
        return 1;
    return show("SPINPARK_FAIR_AFTER");
}
