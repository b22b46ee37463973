#include "heirs.h"

#include <string.h>
#include <unistd.h>

#define VARIABLE "LD_PRELOAD="

/* Not setenv(), which locks and allocates, since sandboxes are often made in a forked child. */
static void blank_preloads(char **entry)
{
    static char blanked[4096];
    const size_t size = strlen(*entry) + 1;

    if (*entry == blanked || size > sizeof blanked)
        return;
    memcpy(blanked, *entry, size);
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
