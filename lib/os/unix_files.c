/* What the library can have of a system's files through POSIX alone. */
#include "os.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

bool spk_os_is_only_thread(void)
{
    return false;
}

ssize_t spk_os_write_at_once(int fd, const void *bytes, size_t length)
{
    struct pollfd room = {.fd = fd, .events = POLLOUT};

    /* POSIX has nothing better, though another writer may take the room first. */
    if (poll(&room, 1, 0) != 0)
        return write(fd, bytes, length);
    errno = EAGAIN;
    return -1;
}

bool spk_os_add_mapped_file(struct text *text, uintptr_t address)
{
    (void)text, (void)address;
    return false;
}

bool spk_os_parent_started_with(const char *variable)
{
    (void)variable;
    return false;
}
