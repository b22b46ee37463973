/* What the library needs from Linux's files. Most calls are direct, as a waiter makes them. */
#include "os/os.h"

#include "call.h"
#include "confine.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#ifdef SYS_fcntl64
#define CALL_FCNTL SYS_fcntl64 /* the only one that every 32-bit CPU has */
#else
#define CALL_FCNTL SYS_fcntl
#endif

/* Not /proc/self, which is empty once the main thread has ended. */
#define OWN_DIRECTORY "/proc/thread-self"

static long open_path(const char *path, int flags)
{
    return linux_call(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY);
}

/* A directory has two links, and one more for each directory in it. */
bool spk_os_is_only_thread(void)
{
    struct stat threads;
    volatile uint32_t *call = spk_unusual_call_begin();

    if (!call)
        return false;
    const bool is_known = stat("/proc/self/task", &threads) == 0;
    spk_unusual_call_end(call);
    return is_known && threads.st_nlink == 3;
}

/* ---- Writing without waiting ---- */

/* O_NONBLOCK on the descriptor itself would be seen by every process that shares it. */
static long write_to_pipe_or_terminal(int fd, const void *bytes, size_t length)
{
    char path[sizeof OWN_DIRECTORY "/fd/2147483647"];
    struct text text = spk_text_in(path, sizeof path);
    struct kernel_timespec at_once = {0, 0};
    struct pollfd room = {.fd = fd, .events = POLLOUT};

    if (linux_call(CALL_PPOLL, &room, 1, &at_once) == 0)
        return -EAGAIN;
    /* That is only a hint: another writer may take the room, or a terminal may have too little. */
    spk_text_add(&text, OWN_DIRECTORY "/fd/%d", fd);
    const long own = open_path(path, O_WRONLY | O_NONBLOCK);
    if (own < 0)
        return linux_call(SYS_write, fd, bytes, length);
    const long result = linux_call(SYS_write, own, bytes, length);
    (void)linux_call(SYS_close, own);
    return result;
}

ssize_t spk_os_write_at_once(int fd, const void *bytes, size_t length)
{
    struct stat file;
    long result;

    if (fstat(fd, &file) != 0)
        return -1;
    /* A descriptor that is only for reading must not be opened again for writing. */
    if ((linux_call(CALL_FCNTL, fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
        result = -EBADF;
    else if (S_ISSOCK(file.st_mode))
        result = linux_call(SYS_sendto, fd, bytes, length, MSG_DONTWAIT);
    else if (S_ISFIFO(file.st_mode) || S_ISCHR(file.st_mode))
        result = write_to_pipe_or_terminal(fd, bytes, length);
    else
        result = linux_call(SYS_write, fd, bytes, length);
    if (result >= 0)
        return result;
    errno = (int)-result;
    return -1;
}

/* ---- Reading /proc, with little stack ---- */

#define END (-1)

struct input {
    long fd;
    long next, end;
    unsigned char bytes[256];
};

static int next_byte(struct input *input)
{
    if (input->next >= input->end) {
        input->next = 0;
        input->end = linux_call(SYS_read, input->fd, input->bytes, sizeof input->bytes);
    }
    return input->next < input->end ? input->bytes[input->next++] : END;
}

/* Returns `wanted`, or else `last` or END if that comes first. */
static int skip_to(struct input *input, int wanted, int last)
{
    int byte;
    do {
        byte = next_byte(input);
    } while (byte != wanted && byte != last && byte != END);
    return byte;
}

/* Also takes the byte that ends the number. */
static uintptr_t next_hexadecimal(struct input *input)
{
    for (uintptr_t number = 0;;) {
        const int byte = next_byte(input);
        if (byte >= '0' && byte <= '9')
            number = number * 16 + (uintptr_t)(byte - '0');
        else if (byte >= 'a' && byte <= 'f')
            number = number * 16 + (uintptr_t)(byte - 'a' + 10);
        else
            return number;
    }
}

/* A line of the file is "START-END", four fields without a slash, and the path if there is one. */
bool spk_os_add_mapped_file(struct text *text, uintptr_t address)
{
    struct input maps = {.fd = open_path(OWN_DIRECTORY "/maps", O_RDONLY)};
    bool is_inside;

    if (maps.fd < 0)
        return false;
    do {
        const uintptr_t start = next_hexadecimal(&maps);
        is_inside = address < next_hexadecimal(&maps) && address >= start;
    } while (!is_inside && skip_to(&maps, '\n', END) != END);

    const bool has_path = is_inside && skip_to(&maps, '/', '\n') == '/';
    for (int byte = '/'; has_path && byte != '\n' && byte != END; byte = next_byte(&maps)) {
        const char letter[2] = {(char)byte, '\0'};
        spk_text_add(text, "%s", letter);
    }
    (void)linux_call(SYS_close, maps.fd);
    return has_path;
}

bool spk_os_parent_started_with(const char *variable)
{
    char path[sizeof "/proc/2147483647/environ"];
    struct text text = spk_text_in(path, sizeof path);
    bool found = false;

    spk_text_add(&text, "/proc/%d/environ", (int)getppid());
    struct input environment = {.fd = open_path(path, O_RDONLY)};
    if (environment.fd < 0)
        return false;
    for (int byte = '\0'; byte != END && !found;) {
        const unsigned char *wanted = (const unsigned char *)variable;
        while ((byte = next_byte(&environment)) == *wanted && *wanted)
            wanted++;
        found = byte == '\0' && *wanted == '\0';
        if (byte != '\0')
            byte = skip_to(&environment, '\0', END);
    }
    (void)linux_call(SYS_close, environment.fd);
    return found;
}
