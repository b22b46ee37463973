/* Stands in for HP-UX's <sys/mpctl.h>. */
#ifndef TESTS_SYS_MPCTL_H
#define TESTS_SYS_MPCTL_H

#include <sys/types.h>

typedef enum {
    MPC_GETNUMSPUS
} mpc_request_t;
typedef int spu_t;

int mpctl(mpc_request_t request, spu_t spu, pid_t pid);

#endif
