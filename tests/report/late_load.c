/* Loads copies of a plugin until static thread-local storage is used up, then asks for a report. */
#include "check.h"
#include "spinpark.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
    int refused = 0;

    for (int i = 1; i < argc; i++)
        refused += dlopen(argv[i], RTLD_NOW) == NULL;
    if (!refused)
        skip("this loader has no limit on static thread-local storage");
    return spinpark_report("report.json");
}
