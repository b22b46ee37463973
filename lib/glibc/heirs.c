#include "heirs.h"

#include "arch.h"
#include "base/checkers.h"

#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define VARIABLE "LD_PRELOAD="
#define OUR_NAME "libspinpark-"

static volatile uint32_t has_left;
RACES_BY_DESIGN(has_left);

static bool names_preloads(const char *entry)
{
    return strncmp(entry, VARIABLE, strlen(VARIABLE)) == 0 && strstr(entry, OUR_NAME);
}

static char *blank_preloads(char *entry)
{
    for (char *path = entry + strlen(VARIABLE); *path; path += strspn(path, " :")) {
        const size_t length = strcspn(path, " :");
        const char *slash = memrchr(path, '/', length);

        if (strncmp(slash ? slash + 1 : path, OUR_NAME, strlen(OUR_NAME)) == 0)
            memset(path, ' ', length);
        path += length;
    }
    return entry;
}

/* The kernel's strings can be written. An edit there also reaches every copy of the array. */
static bool is_from_kernel(const char *text)
{
    return (uintptr_t)text > getauxval(AT_RANDOM) && (uintptr_t)text < getauxval(AT_EXECFN);
}

/* Not setenv(), which locks and allocates, since sandboxes are often made in a forked child. */
void spk_leave_ld_preload(void)
{
    static char blanked[4096]; /* never holds them, since another thread may be passing it on */
    char copy[sizeof blanked];

    arch_store(&has_left, true);
    for (char **entry = environ; entry && *entry; entry++) {
        if (!names_preloads(*entry))
            continue;
        if (is_from_kernel(*entry))
            (void)blank_preloads(*entry);
        else if (memccpy(copy, *entry, 0, sizeof copy))
            *entry = memcpy(blanked, copy, strlen(blank_preloads(copy)) + 1);
    }
}

bool spk_has_left_ld_preload(void)
{
    return arch_load(&has_left);
}

static size_t count_entries(char *const *environment)
{
    size_t count = 0;

    while (environment[count])
        count++;
    return count;
}

size_t spk_heirs_copy_size(char *const *environment)
{
    size_t text = 0;

    if (!environment || !spk_has_left_ld_preload())
        return 0;
    for (char *const *entry = environment; *entry; entry++)
        text += names_preloads(*entry) ? strlen(*entry) + 1 : 0;
    return text ? text + (count_entries(environment) + 1) * sizeof *environment : 0;
}

char **spk_heirs_copy(char *const *environment, char **room)
{
    const size_t count = count_entries(environment);
    char *text = (char *)(room + count + 1);

    for (size_t i = 0; i < count; i++) {
        room[i] = environment[i];
        if (names_preloads(room[i])) {
            const size_t size = strlen(room[i]) + 1;
            room[i] = blank_preloads(memcpy(text, room[i], size));
            text += size;
        }
    }
    room[count] = NULL;
    return room;
}
