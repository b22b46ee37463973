/* Stands in for HP-UX's <sys/pw.h>, and for gethrtime() from its <sys/time.h>. */
#ifndef TESTS_SYS_PW_H
#define TESTS_SYS_PW_H

#include <stdint.h>
#include <time.h>

/* A structure, so that code which takes it for a number does not compile. */
typedef struct {
    uint32_t check, thread;
} ukid_t;

int pw_getukid(ukid_t *ukid);
int pw_wait(struct timespec *timeout);
int pw_post(ukid_t ukid);

typedef int64_t hrtime_t;
hrtime_t gethrtime(void);

#endif
