/* Stands in for AIX's <sys/thread.h>. */
#ifndef TESTS_SYS_THREAD_H
#define TESTS_SYS_THREAD_H

typedef long tid_t;

#define THREAD_WAIT_OK       0
#define THREAD_WAIT_TIMEDOUT 1
#define THREAD_WAIT_ERROR    (-1)

tid_t thread_self(void);
int thread_wait(int milliseconds);
int thread_post(tid_t thread);

#endif
