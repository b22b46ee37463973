#include "tasks.h"

#include "../common.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static pid_t *list_numbers(const char *path, size_t *count)
{
    DIR *directory = opendir(path);
    pid_t *numbers = NULL;

    *count = 0;
    if (!directory)
        return NULL;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        const pid_t number = (pid_t)strtol(entry->d_name, NULL, 10);
        if (number > 0)
            APPEND(numbers, *count, number);
    }
    (void)closedir(directory);
    errno = ESRCH;
    return numbers;
}

pid_t *list_processes(size_t *count)
{
    return list_numbers("/proc", count);
}

int *list_own_descriptors(size_t *count)
{
    return list_numbers("/proc/self/fd", count);
}

pid_t *list_tasks(pid_t process, size_t *count)
{
    char path[64];

    (void)snprintf(path, sizeof path, "/proc/%d/task", (int)process);
    return list_numbers(path, count);
}

void add_children(pid_t task, pid_t **children, size_t *count)
{
    char path[64];
    char word[16];

    (void)snprintf(path, sizeof path, "/proc/%d/task/%d/children", (int)task, (int)task);
    FILE *file = fopen(path, "re");
    while (file && fscanf(file, "%15s", word) == 1)
        APPEND(*children, *count, (pid_t)strtol(word, NULL, 10));
    if (file)
        (void)fclose(file);
}

static bool read_file(pid_t task, const char *name, char *text, size_t size)
{
    char path[64];

    (void)snprintf(path, sizeof path, "/proc/%d/task/%d/%s", (int)task, (int)task, name);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const ssize_t length = read(fd, text, size - 1);
    const int error = length == 0 ? ESRCH : errno;

    (void)close(fd);
    text[length > 0 ? length : 0] = '\0';
    errno = error;
    return length > 0;
}

/* The kernel escapes a newline in the name, so no name can pass for a field. */
static const char *field(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? found + strlen(label) : "";
}

static uint64_t number_after(const char *text, const char *label)
{
    return strtoull(field(text, label), NULL, 10);
}

bool read_task_status(pid_t task, struct task_status *status)
{
    char text[16384];

    if (!read_file(task, "status", text, sizeof text))
        return false;
    *status = (struct task_status){
        .state = *field(text, "\nState:\t"),
        .process = (pid_t)number_after(text, "\nTgid:"),
        .parent = (pid_t)number_after(text, "\nPPid:"),
        .tracer = (pid_t)number_after(text, "\nTracerPid:"),
        .inner_id = task,
        .has_filter = number_after(text, "\nSeccomp:") != 0,
        .group = (gid_t)number_after(text, "\nGid:"),
        .user = (uid_t)number_after(text, "\nUid:"),
        .switches = number_after(text, "\nvoluntary_ctxt_switches:") +
                    number_after(text, "\nnonvoluntary_ctxt_switches:"),
    };

    const char *name = field(text, "Name:\t");
    (void)snprintf(status->name, sizeof status->name, "%.*s", (int)strcspn(name, "\n"), name);
    char *ids = (char *)field(text, "\nNSpid:");
    for (int level = 0; *ids == '\t'; level++) {
        status->inner_id = (pid_t)strtol(ids, &ids, 10);
        status->is_contained = level > 0;
    }
    return true;
}

pid_t find_process(const char *number)
{
    char *end = NULL;
    const long id = strtol(number, &end, 10);
    struct task_status status;

    if (*end || id <= 0 || id > INT_MAX)
        fail_usage("expected a process id, not", number);
    if (!read_task_status((pid_t)id, &status))
        fail("there is no process %d. One in a container has another id outside it", (int)id);
    return status.process;
}

pid_t living_task(pid_t process)
{
    size_t count = 0;
    pid_t *tasks = list_tasks(process, &count);
    struct task_status status;
    pid_t found = 0;

    for (size_t i = 0; i < count && !found; i++)
        if (read_task_status(tasks[i], &status) && !has_exited(&status))
            found = tasks[i];
    free(tasks);
    return found;
}

bool is_hidden_task(pid_t task)
{
    struct task_status status;
    return !read_task_status(task, &status) && getsid(task) >= 0;
}

static ino_t namespace_of(pid_t task)
{
    char path[64];
    struct stat status;

    (void)snprintf(path, sizeof path, "/proc/%d/ns/pid", (int)task);
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

bool are_in_one_namespace(pid_t task, pid_t other)
{
    return namespace_of(task) == namespace_of(other);
}

/* The flags are the seventh field after the name, which may itself hold anything. */
bool is_forked_without_exec(pid_t process)
{
    char text[1024];
    const char *at = read_file(process, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;

    for (int fields = 0; at && fields < 7; fields++)
        at = strchr(at + 1, ' ');
    return at && (strtoul(at, NULL, 10) & FORKED_WITHOUT_EXEC);
}

bool read_task_times(pid_t task, struct task_times *times)
{
    char text[128];
    char *rest = NULL;

    if (!read_file(task, "schedstat", text, sizeof text))
        return false;
    times->running = strtoull(text, &rest, 10);
    times->waiting_for_cpu = strtoull(rest, &rest, 10);
    times->turns = strtoull(rest, NULL, 10);
    return true;
}

bool read_task_call(pid_t task, struct system_call *call)
{
    char text[256];
    char *rest = NULL;

    if (!read_file(task, "syscall", text, sizeof text))
        return false;
    *call = (struct system_call){.number = CALL_RUNNING};
    if (text[0] == 'r')
        return true;

    const long number = strtol(text, &rest, 10);
    call->number = number < 0 ? CALL_NONE : number;
    for (size_t i = 0; number >= 0 && i < CALL_ARGUMENTS; i++)
        call->arguments[i] = strtoull(rest, &rest, 16);
    call->stack_pointer = strtoull(rest, &rest, 16);
    call->program_counter = strtoull(rest, NULL, 16);
    if (!call->program_counter)
        errno = ESRCH; /* it has exited */
    return call->program_counter != 0;
}
