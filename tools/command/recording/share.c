#include "share.h"

#include "../common.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define MOST_LINES 256

#define SOCKET_PREFIX "/tmp/.spinpark-"

/* A socket refuses connections between bind() and listen() too, but not for this many seconds. */
#define LISTENS_WITHIN 10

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

static char *path_of(int fd)
{
    return formatted("/proc/%d/fd/%d", (int)getpid(), fd);
}

static void make_secret(char secret[SECRET_LENGTH + 1])
{
    unsigned char bytes[SECRET_LENGTH / 2];

    check(getrandom(bytes, sizeof bytes, 0) == (ssize_t)sizeof bytes, "make a secret for");
    for (size_t i = 0; i < sizeof bytes; i++)
        (void)snprintf(secret + 2 * i, 3, "%02x", bytes[i]);
}

/* The recording counts as a file. The program keeps the limit that it was given. */
static bool set_size(int fd)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};

    (void)getrlimit(RLIMIT_FSIZE, &limit);
    if (limit.rlim_max < sizeof(struct recording))
        fail("cannot create the recording: it takes %u MiB of shared memory, which is more than "
             "the limit on the size of files (`ulimit -f`) allows",
             (unsigned)(sizeof(struct recording) >> 20) + 1);
    (void)setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    const bool has_size = ftruncate(fd, sizeof(struct recording)) == 0;
    (void)setrlimit(RLIMIT_FSIZE, &limit);
    return has_size;
}

static bool await_on(int events, int fd)
{
    return epoll_ctl(events, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.fd = fd}}) == 0;
}

/* Without a path, the kernel makes up a name in the abstract namespace. -1 on failure. */
static int listen_at(int events, struct sockaddr_un *address)
{
    const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    const mode_t mask = umask(0); /* the secret guards it */
    socklen_t length = sizeof *address;
    const bool listens = bind(fd, (struct sockaddr *)address,
                              *address->sun_path ? length : sizeof(sa_family_t)) == 0 &&
                         listen(fd, SOMAXCONN) == 0 &&
                         getsockname(fd, (struct sockaddr *)address, &length) == 0 &&
                         await_on(events, fd);

    (void)umask(mask);
    if (!listens && fd >= 0)
        (void)close(fd);
    return listens ? fd : -1;
}

static struct sockaddr_un in_tmp = {.sun_family = AF_UNIX};
static pid_t maker;

static void remove_socket(void)
{
    if (getpid() == maker)
        (void)unlink(in_tmp.sun_path);
}

static bool is_abandoned(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct stat file;

    if (lstat(path, &file) != 0 || !S_ISSOCK(file.st_mode) || file.st_uid != geteuid() ||
        file.st_mtime > time(NULL) - LISTENS_WITHIN)
        return false;
    (void)snprintf(address.sun_path, sizeof address.sun_path, "%s", path);

    const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    const bool is_refused =
        connect(fd, (struct sockaddr *)&address, sizeof address) != 0 && errno == ECONNREFUSED;
    (void)close(fd);
    return is_refused;
}

/* A command that was killed could not remove its own. */
static void remove_abandoned_sockets(void)
{
    glob_t found;

    if (glob(SOCKET_PREFIX "*", GLOB_NOSORT, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (is_abandoned(found.gl_pathv[i]))
            (void)unlink(found.gl_pathv[i]);
    globfree(&found);
}

struct share share_recording(void)
{
    struct share share = {.memory = memfd_create(MEMORY_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING)};
    struct sockaddr_un abstract = {.sun_family = AF_UNIX};
    struct stat file;

    check(share.memory >= 0 && fchmod(share.memory, S_IRUSR | S_IWUSR) == 0 &&
              set_size(share.memory) && fcntl(share.memory, F_ADD_SEALS, SEALS) == 0 &&
              fstat(share.memory, &file) == 0,
          "create");
    share.recording = map(share.memory, PROT_READ | PROT_WRITE);

    share.socket = epoll_create1(EPOLL_CLOEXEC);
    share.listeners[0] = listen_at(share.socket, &abstract);
    check(share.listeners[0] >= 0, "open a socket for");
    remove_abandoned_sockets();
    make_secret(share.secret);
    (void)snprintf(in_tmp.sun_path, sizeof in_tmp.sun_path, SOCKET_PREFIX "%s", share.secret);
    share.listeners[1] = listen_at(share.socket, &in_tmp);
    maker = getpid();
    (void)atexit(remove_socket);

    make_secret(share.secret); /* anyone can read the first */
    set_variable(RECORDING_VARIABLE,
                 formatted(RENDEZVOUS_WRITTEN, path_of(share.memory),
                           (unsigned long long)file.st_ino, abstract.sun_path + 1,
                           share.listeners[1] < 0 ? abstract.sun_path + 1 : in_tmp.sun_path,
                           share.secret));
    return share;
}

bool is_in_use(const struct share *share)
{
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(share->memory, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* Takes as long for a near miss as for a wide one. */
static bool is_secret(const struct share *share, const char *offered)
{
    unsigned difference = 0;

    for (size_t i = 0; i < SECRET_LENGTH; i++)
        difference |= (unsigned char)(offered[i] ^ share->secret[i]);
    return difference == 0;
}

/* Each process gets a description of its own, so that its lock on the file is its own. */
static void send_recording(const struct share *share, int line)
{
    char *path = path_of(share->memory);
    const int reopened = open(path, O_RDWR | O_CLOEXEC);
    const int fd = reopened >= 0 ? reopened : share->memory;
    union descriptor_room room = {.bytes = {0}};
    struct msghdr reply = {.msg_iov = &(struct iovec){path, 1}, .msg_iovlen = 1};

    room.header.cmsg_len = CMSG_LEN(sizeof fd);
    room.header.cmsg_level = SOL_SOCKET;
    room.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&room.header), &fd, sizeof fd);
    reply.msg_control = &room;
    reply.msg_controllen = sizeof room;
    (void)sendmsg(line, &reply, MSG_NOSIGNAL);
    if (reopened >= 0)
        (void)close(reopened);
    free(path);
}

void answer_request(const struct share *share)
{
    static int lines[MOST_LINES]; /* 0 if closed; the oldest makes way, so that none can linger */
    static size_t accepted;
    char offered[SECRET_LENGTH + 1];
    struct epoll_event event;

    if (epoll_wait(share->socket, &event, 1, 0) != 1)
        return;

    const int fd = event.data.fd;
    if (fd == share->listeners[0] || fd == share->listeners[1]) {
        int *line = &lines[accepted++ % MOST_LINES];
        if (*line > 0)
            (void)close(*line);
        *line = accept4(fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        (void)await_on(share->socket, *line);
        return;
    }
    if (recv(fd, offered, sizeof offered, 0) == SECRET_LENGTH && is_secret(share, offered))
        send_recording(share, fd);
    for (size_t i = 0; i < MOST_LINES; i++)
        lines[i] = lines[i] == fd ? 0 : lines[i];
    (void)close(fd);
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
