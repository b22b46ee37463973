#include "recorded.h"

#include "../common.h"
#include "../outside/tasks.h"
#include "os/os.h"

#include <stdlib.h>
#include <sys/stat.h>

#define ANSWER_BITS 12

/* An id may pass to another thread, though not as soon as this. */
#define ANSWER_LASTS (5 * SECOND)

static char *inode; /* as /proc/PID/maps gives it */

static struct answer {
    pid_t id;
    bool is_recorded;
    uint64_t until;
} threads[1 << ANSWER_BITS], processes[1 << ANSWER_BITS];

void recognise_members_of(const struct share *share)
{
    struct stat file = {0};

    (void)fstat(share->memory, &file);
    inode = formatted(" %llu ", (unsigned long long)file.st_ino);
}

static bool has_mapping(pid_t thread)
{
    char *path = formatted("/proc/%d/maps", (int)thread);
    FILE *maps = fopen(path, "re");
    char *line = NULL;
    bool has = false;

    for (size_t size = 0; maps && !has && getline(&line, &size, maps) > 0;)
        has = strstr(line, inode) && strstr(line, " /memfd:" MEMORY_NAME " ");
    if (maps)
        (void)fclose(maps);
    free(line);
    free(path);
    return has;
}

bool is_recorded(pid_t thread)
{
    const uint64_t now = spk_os_now();
    struct answer *answer = &threads[thread % (1 << ANSWER_BITS)];
    struct task_status status;

    if (answer->id == thread && now < answer->until)
        return answer->is_recorded;
    if (!read_task_status(thread, &status))
        return false;

    struct answer *whole = &processes[status.process % (1 << ANSWER_BITS)];
    if (whole->id != status.process || now >= whole->until || !whole->is_recorded)
        *whole = (struct answer){status.process, has_mapping(thread), now + ANSWER_LASTS};
    *answer = (struct answer){thread, whole->is_recorded, whole->until};
    return answer->is_recorded;
}
