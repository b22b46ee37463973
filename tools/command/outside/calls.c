#include "calls.h"

#include "../common.h"

#include <arpa/inet.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* ---- Calls ---- */

enum {
    ON_DESCRIPTOR = 1, /* its first argument */
    ON_PATH = 2,       /* its second */
    SURVIVES = 4,
    TIMED = 8, /* it is resumed by restart_syscall */
    FAILS = 16 /* see signal(7); a call on a socket fails only if the socket has a timeout */
};

struct known_call {
    long number;
    const char *name;
    unsigned traits;
};

/* clang-format off */
#define CALL(name, traits) {SYS_##name, #name, traits}
static const struct known_call known_calls[] = {
    CALL(futex, SURVIVES), CALL(nanosleep, SURVIVES | TIMED),
    CALL(clock_nanosleep, SURVIVES | TIMED),
    CALL(ppoll, SURVIVES), CALL(pselect6, SURVIVES), CALL(wait4, SURVIVES), CALL(waitid, SURVIVES),
    CALL(rt_sigsuspend, SURVIVES), {SYS_restart_syscall, "a timed wait", SURVIVES},
    CALL(read, ON_DESCRIPTOR | FAILS), CALL(readv, ON_DESCRIPTOR | FAILS),
    CALL(write, ON_DESCRIPTOR | FAILS), CALL(writev, ON_DESCRIPTOR | FAILS),
    CALL(recvfrom, ON_DESCRIPTOR | FAILS), CALL(recvmsg, ON_DESCRIPTOR | FAILS),
    CALL(sendto, ON_DESCRIPTOR | FAILS), CALL(sendmsg, ON_DESCRIPTOR | FAILS),
    CALL(recvmmsg, ON_DESCRIPTOR | FAILS), CALL(sendmmsg, ON_DESCRIPTOR | FAILS),
    CALL(accept4, ON_DESCRIPTOR | FAILS), CALL(connect, ON_DESCRIPTOR),
    CALL(epoll_pwait, FAILS), CALL(rt_sigtimedwait, FAILS), CALL(io_getevents, FAILS),
    CALL(pread64, ON_DESCRIPTOR), CALL(pwrite64, ON_DESCRIPTOR), CALL(preadv, ON_DESCRIPTOR),
    CALL(pwritev, ON_DESCRIPTOR), CALL(fsync, ON_DESCRIPTOR), CALL(fdatasync, ON_DESCRIPTOR),
    CALL(fallocate, ON_DESCRIPTOR), CALL(ftruncate, ON_DESCRIPTOR), CALL(flock, ON_DESCRIPTOR),
    CALL(fcntl, ON_DESCRIPTOR), CALL(ioctl, ON_DESCRIPTOR), CALL(close, ON_DESCRIPTOR),
    CALL(getdents64, ON_DESCRIPTOR),
    CALL(sendfile, ON_DESCRIPTOR), CALL(splice, ON_DESCRIPTOR),
    CALL(mq_timedsend, ON_DESCRIPTOR), CALL(mq_timedreceive, ON_DESCRIPTOR),
    CALL(openat, ON_PATH), CALL(unlinkat, ON_PATH), CALL(mkdirat, ON_PATH),
    CALL(sync, 0), CALL(msync, 0), CALL(munmap, 0), CALL(mprotect, 0), CALL(madvise, 0),
    CALL(clone, 0), CALL(execve, 0), CALL(getrandom, 0), CALL(sched_yield, 0),
#ifdef __x86_64__
    CALL(poll, SURVIVES | TIMED),
    CALL(select, SURVIVES), CALL(pause, SURVIVES), CALL(epoll_wait, FAILS),
    CALL(accept, ON_DESCRIPTOR | FAILS), CALL(semop, FAILS), CALL(semtimedop, FAILS),
    CALL(msgrcv, SURVIVES), CALL(msgsnd, SURVIVES), CALL(newfstatat, ON_PATH), CALL(mmap, 0),
    CALL(vfork, 0), CALL(rename, 0), CALL(unlink, 0),
#endif
#ifdef SYS_epoll_pwait2
    CALL(epoll_pwait2, FAILS), CALL(io_uring_enter, FAILS), CALL(clone3, 0), CALL(statx, ON_PATH),
#endif
    {CALL_NONE, "a page fault", SURVIVES},
};
/* clang-format on */

static struct known_call look_up(int64_t number)
{
    for (size_t i = 0; i < sizeof known_calls / sizeof *known_calls; i++)
        if (known_calls[i].number == number)
            return known_calls[i];
    return (struct known_call){0};
}

char *call_name(int64_t number)
{
    const char *name = look_up(number).name;
    return name ? formatted("%s", name) : formatted("system call %lld", (long long)number);
}

int call_descriptor(const struct system_call *call)
{
    return look_up(call->number).traits & ON_DESCRIPTOR ? (int)call->arguments[0] : -1;
}

uint64_t call_path(const struct system_call *call)
{
    return look_up(call->number).traits & ON_PATH ? call->arguments[1] : 0;
}

bool call_survives_stop(int64_t number)
{
    return (look_up(number).traits & SURVIVES) != 0;
}

bool call_may_resume_as_another(const struct system_call *call)
{
    return (look_up(call->number).traits & TIMED) ||
           (call->number == SYS_futex && call->arguments[3] != 0);
}

bool call_fails_at_stop(int64_t number)
{
    return (look_up(number).traits & FAILS) != 0;
}

bool call_was_cut_short(const struct system_call *call, int64_t result)
{
    if (call->number == SYS_write || call->number == SYS_sendto)
        return result > 0 && (uint64_t)result < call->arguments[2];
    return result > 0 && (call->number == SYS_writev || call->number == SYS_sendmsg);
}

/* It sleeps until the kernel clears the thread's id. */
pid_t joined_thread(const struct system_call *call)
{
    const uint32_t operation = (uint32_t)call->arguments[1] & ~(uint32_t)FUTEX_CLOCK_REALTIME;
    const bool is_join = call->number == SYS_futex && !call->arguments[3] &&
                         (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET);

    return is_join && (int)call->arguments[2] > 0 ? (pid_t)call->arguments[2] : 0;
}

/* ---- Descriptors ---- */

#define SOCKET_COLUMNS 10

/* /proc prints an address as native words in hexadecimal, then a colon and the port. */
static void print_endpoint(FILE *stream, const char *column)
{
    const size_t digits = strcspn(column, ":");
    uint32_t words[4] = {0};
    char text[INET6_ADDRSTRLEN] = "";

    for (size_t i = 0; i < 4 && 8 * i < digits; i++) {
        char word[9];
        (void)snprintf(word, sizeof word, "%.8s", column + 8 * i);
        words[i] = (uint32_t)strtoul(word, NULL, 16);
    }
    (void)inet_ntop(digits > 8 ? AF_INET6 : AF_INET, words, text, sizeof text);
    fprintf(stream, digits > 8 ? "[%s]:%lu" : "%s:%lu", text,
            column[digits] ? strtoul(column + digits + 1, NULL, 16) : 0);
}

static char *describe_socket(const char *table, char *const *columns)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_text(&text, &length);

    fprintf(stream, "%s socket ", table);
    if (strcmp(table, "unix") == 0) {
        fputs(columns[7] ? columns[7] : columns[6], stream);
    } else {
        print_endpoint(stream, columns[1]);
        if (!strstr(columns[2], ":0000")) {
            fputs(" to ", stream);
            print_endpoint(stream, columns[2]);
        }
    }
    close_text(stream);
    return text;
}

static char *find_socket(pid_t task, const char *table, const char *inode)
{
    const size_t inode_column = strcmp(table, "unix") == 0 ? 6 : 9;
    char *path = formatted("/proc/%d/net/%s", (int)task, table);
    FILE *file = fopen(path, "re");
    char *found = NULL;

    for (char line[512]; file && !found && fgets(line, sizeof line, file);) {
        char *columns[SOCKET_COLUMNS];
        char *rest = NULL;

        for (size_t i = 0; i < SOCKET_COLUMNS; i++)
            columns[i] = strtok_r(i ? NULL : line, " \n", &rest);
        if (columns[inode_column] && strcmp(columns[inode_column], inode) == 0)
            found = describe_socket(table, columns);
    }
    if (file)
        (void)fclose(file);
    free(path);
    return found;
}

char *describe_descriptor(pid_t task, int descriptor, bool with_addresses)
{
    static const char *const tables[] = {"unix", "tcp", "tcp6", "udp", "udp6"};
    char *path = formatted("/proc/%d/fd/%d", (int)task, descriptor);
    char target[PATH_MAX] = "";
    char inode[24];
    const ssize_t length = readlink(path, target, sizeof target - 1);
    char *found = NULL;

    free(path);
    if (with_addresses && sscanf(target, "socket:[%23[0-9]", inode) == 1)
        for (size_t i = 0; !found && i < sizeof tables / sizeof *tables; i++)
            found = find_socket(task, tables[i], inode);
    return found || length <= 0 ? found : formatted("%s", target);
}
