#include "heirs.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define VARIABLE "LD_PRELOAD="

/* The kernel's strings can be written. An edit there also reaches every copy of the array. */
static bool is_from_kernel(const char *text)
{
    return (uintptr_t)text > getauxval(AT_RANDOM) && (uintptr_t)text < getauxval(AT_EXECFN);
}

/* Not setenv(), which locks and allocates, since sandboxes are often made in a forked child. */
static void blank_preloads(char **entry)
{
    static char copy[4096];
    char *const blanked = is_from_kernel(*entry) ? *entry : copy;

    if (blanked != *entry && !memccpy(blanked, *entry, 0, sizeof copy))
        return;
    for (char *path = blanked + strlen(VARIABLE); *path; path += strspn(path, " :")) {
        const size_t length = strcspn(path, " :");
        const char *slash = memrchr(path, '/', length);

        if (strncmp(slash ? slash + 1 : path, "libspinpark-", strlen("libspinpark-")) == 0)
            memset(path, ' ', length);
        path += length;
    }
    *entry = blanked;
}

void spk_leave_ld_preload(void)
{
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, VARIABLE, strlen(VARIABLE)) == 0)
            blank_preloads(entry);
}
