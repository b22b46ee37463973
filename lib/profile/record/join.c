#include "join.h"

#include "profile/format/rendezvous.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

/* The command may be stopped, and the program must not wait for it for ever. */
#define SECONDS_TO_ANSWER 5

/* The command may have ended, and its process id or its socket's name may be another's now. */
static bool is_recording(const struct stat *file, unsigned long long inode)
{
    return S_ISREG(file->st_mode) && file->st_nlink == 0 && file->st_ino == inode &&
           file->st_size == (off_t)sizeof(struct recording);
}

static int open_through_proc(const char *path, unsigned long long inode)
{
    struct stat file;
    return stat(path, &file) == 0 && is_recording(&file, inode) ? open(path, O_RDWR | O_CLOEXEC)
                                                                : -1;
}

static int receive_descriptor(int line)
{
    union descriptor_room room;
    char byte;
    struct iovec text = {&byte, 1};
    struct msghdr reply = {.msg_iov = &text, .msg_iovlen = 1};
    int fd = -1;

    reply.msg_control = &room;
    reply.msg_controllen = sizeof room;
    if (TEMP_FAILURE_RETRY(recvmsg(line, &reply, MSG_CMSG_CLOEXEC)) == 1 &&
        reply.msg_controllen >= CMSG_LEN(sizeof fd) && room.header.cmsg_type == SCM_RIGHTS)
        memcpy(&fd, CMSG_DATA(&room.header), sizeof fd);
    return fd;
}

/* A name that is no path is in the abstract namespace. */
static int ask_the_command(const char *socket_name, const char *secret)
{
    const size_t start = socket_name[0] != '/';
    const struct timeval patience = {SECONDS_TO_ANSWER, 0};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const size_t length = offsetof(struct sockaddr_un, sun_path) + start + strlen(socket_name);
    const int line = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    int fd = -1;

    if (line < 0)
        return -1;
    (void)setsockopt(line, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    (void)setsockopt(line, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    memcpy(address.sun_path + start, socket_name, strlen(socket_name));
    if (connect(line, (struct sockaddr *)&address, (socklen_t)length) == 0 &&
        send(line, secret, strlen(secret), MSG_NOSIGNAL) > 0)
        fd = receive_descriptor(line);
    (void)close(line);
    return fd;
}

struct recording *spk_join_recording(void)
{
    const char *value = secure_getenv(RECORDING_VARIABLE);
    char path[64];
    char digits[24];
    char socket_name[16];
    char socket_path[64];
    char secret[SECRET_LENGTH + 1];
    struct stat file;
    void *memory = MAP_FAILED;

    if (!value ||
        sscanf(value, RENDEZVOUS_READ, path, digits, socket_name, socket_path, secret) != 5)
        return NULL;
    const unsigned long long inode = strtoull(digits, NULL, 10);
    int fd = open_through_proc(path, inode);
    if (fd < 0)
        fd = ask_the_command(socket_name, secret);
    if (fd < 0)
        fd = ask_the_command(socket_path, secret);
    if (fd < 0)
        return NULL;
    (void)fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
    if (fstat(fd, &file) == 0 && is_recording(&file, inode))
        memory = mmap(NULL, sizeof(struct recording), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    (void)close(fd);
    return memory == MAP_FAILED ? NULL : memory;
}
