/*
 * How a program that was just executed finds the command's recording. It opens the command's
 * descriptor through /proc. If it may not, as after a change of user, it sends a secret to one of
 * the command's sockets and gets a descriptor in reply: the abstract one is out of reach in another
 * network namespace, and the one in /tmp under another root. So it inherits no descriptor, and only
 * those who can read its environment can join.
 *
 * It takes a read lock on the file, which lasts until it and its forks have all unmapped that.
 */
#ifndef SPK_PROFILE_RENDEZVOUS_H
#define SPK_PROFILE_RENDEZVOUS_H

#include <sys/socket.h>
#include <sys/un.h>

/* The value of RECORDING_VARIABLE: the path in /proc, the inode, the two sockets, the secret. */
#define RENDEZVOUS_WRITTEN "%s %llu %s %s %s"
#define RENDEZVOUS_READ    "%63s %23s %15s %63s %32s"

#define SECRET_LENGTH 32

/* Room for a message's one descriptor. */
union descriptor_room {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

#endif
