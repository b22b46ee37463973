#include "share.h"

#include "../common.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define MEMORY_NAME "spinpark-recording"

/* A program that could shrink the file could kill the command with SIGBUS. */
#define SEALS (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)

static void check(bool succeeded, const char *action)
{
    if (!succeeded)
        fail("cannot %s the recording: %s", action, strerror(errno));
}

static struct recording *map(int fd, int protection)
{
    void *memory = mmap(NULL, sizeof(struct recording), protection, MAP_SHARED, fd, 0);
    check(memory != MAP_FAILED, "map");
    return memory;
}

static void make_secret(char secret[SECRET_LENGTH + 1])
{
    unsigned char bytes[SECRET_LENGTH / 2];

    check(getrandom(bytes, sizeof bytes, 0) == (ssize_t)sizeof bytes, "make a secret for");
    for (size_t i = 0; i < sizeof bytes; i++)
        (void)snprintf(secret + 2 * i, 3, "%02x", bytes[i]);
}

struct share share_recording(void)
{
    struct share share = {.memory = memfd_create(MEMORY_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING)};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t length = sizeof address;
    struct stat file;

    check(share.memory >= 0 && fchmod(share.memory, S_IRUSR | S_IWUSR) == 0 &&
              ftruncate(share.memory, sizeof(struct recording)) == 0 &&
              fcntl(share.memory, F_ADD_SEALS, SEALS) == 0 && fstat(share.memory, &file) == 0,
          "create");
    share.recording = map(share.memory, PROT_READ | PROT_WRITE);

    /* Binding to no name has the kernel make one up, in the abstract namespace. */
    share.socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    check(share.socket >= 0 &&
              bind(share.socket, (struct sockaddr *)&address, sizeof address.sun_family) == 0 &&
              getsockname(share.socket, (struct sockaddr *)&address, &length) == 0,
          "open a socket for");
    make_secret(share.secret);
    set_variable(RECORDING_VARIABLE,
                 formatted(RENDEZVOUS_WRITTEN,
                           formatted("/proc/%d/fd/%d", (int)getpid(), share.memory),
                           (unsigned long long)file.st_ino, address.sun_path + 1, share.secret));
    return share;
}

/* Takes as long for a near miss as for a wide one. */
static bool is_secret(const struct share *share, const char *offered)
{
    unsigned difference = 0;

    for (size_t i = 0; i < SECRET_LENGTH; i++)
        difference |= (unsigned char)(offered[i] ^ share->secret[i]);
    return difference == 0;
}

void answer_request(const struct share *share)
{
    char offered[SECRET_LENGTH + 1];
    struct sockaddr_un sender;
    socklen_t length = sizeof sender;
    const ssize_t received =
        recvfrom(share->socket, offered, sizeof offered, 0, (struct sockaddr *)&sender, &length);

    if (received < 0)
        return;

    union descriptor_room room = {.bytes = {0}};
    struct iovec text = {offered, 1};
    struct msghdr reply = {
        .msg_name = &sender, .msg_namelen = length, .msg_iov = &text, .msg_iovlen = 1};

    room.header.cmsg_len = CMSG_LEN(sizeof share->memory);
    room.header.cmsg_level = SOL_SOCKET;
    room.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&room.header), &share->memory, sizeof share->memory);
    if (received == SECRET_LENGTH && is_secret(share, offered)) {
        reply.msg_control = &room;
        reply.msg_controllen = sizeof room;
    }
    (void)sendmsg(share->socket, &reply, MSG_NOSIGNAL);
}

/* The path in /proc of the process's descriptor for its recording, or NULL. To be freed. */
static char *find_memory(pid_t process)
{
    static const char wanted[] = "/memfd:" MEMORY_NAME " ";
    char *path = formatted("/proc/%d/fd", (int)process);
    DIR *directory = opendir(path);
    char *found = NULL;

    for (const struct dirent *entry; directory && !found && (entry = readdir(directory));) {
        char target[sizeof wanted] = "";
        if (readlinkat(dirfd(directory), entry->d_name, target, sizeof target - 1) > 0 &&
            strcmp(target, wanted) == 0)
            found = formatted("%s/%s", path, entry->d_name);
    }
    if (directory)
        (void)closedir(directory);
    free(path);
    return found;
}

bool is_recorder(pid_t process)
{
    char *path = find_memory(process);
    const bool has_recording = path != NULL;

    free(path);
    return has_recording;
}

struct view view_recording(pid_t process)
{
    const char *path = find_memory(process);
    const int fd = path ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    struct stat file;

    check(fd >= 0 && fstat(fd, &file) == 0, "open");
    const int seals = fcntl(fd, F_GET_SEALS);
    if (seals < 0 || (seals & SEALS) != SEALS || file.st_size != (off_t)sizeof(struct recording))
        fail("process %d is recording with another release of spinpark", (int)process);
    return (struct view){map(fd, PROT_READ), path, file.st_ino};
}

bool is_still_recording(const struct view *view)
{
    struct stat file;
    return stat(view->path, &file) == 0 && file.st_ino == view->inode;
}
