/*
 * How a program that was just executed finds the recording of `spinpark record`. It opens the
 * command's descriptor through /proc. If it may not, as after a change of user, it sends a secret
 * to the command's socket and gets the descriptor in reply. So it inherits no descriptor, and only
 * those who can read its environment can join.
 */
#ifndef SPK_PROFILE_RENDEZVOUS_H
#define SPK_PROFILE_RENDEZVOUS_H

#include <sys/socket.h>
#include <sys/un.h>

/* The value of RECORDING_VARIABLE: the path in /proc, the inode, the socket's name, the secret. */
#define RENDEZVOUS_WRITTEN "%s %llu %s %s"
#define RENDEZVOUS_READ    "%63s %23s %15s %32s"

#define SECRET_LENGTH 32

/* Room for a message's one descriptor. */
union descriptor_room {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

#endif
