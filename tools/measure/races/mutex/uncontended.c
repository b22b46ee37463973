/* Uses an object that nobody else wants: uncontended KIND TIMES [threaded] */
#include "tasks.h"

#include <string.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t cond = PTHREAD_COND_INITIALIZER;

static void *do_nothing(void *unused)
{
    return unused;
}

#define KIND(name, first, second)                                                                  \
    if (strcmp(argv[1], name) == 0)                                                                \
        for (; left > 0; left--) {                                                                 \
            errors |= (first);                                                                     \
            errors |= (second);                                                                    \
        }

int main(int argc, char **argv)
{
    int errors = 0;

    CHECK(argc > 2);
    if (argc > 3) /* glibc leaves out a mutex's atomics until then */
        join_thread(start_thread(do_nothing, NULL));

    long left = strtol(argv[2], NULL, 10);
    KIND("mutex", pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex))
    KIND("recursive", pthread_mutex_lock(&recursive), pthread_mutex_unlock(&recursive))
    KIND("read", pthread_rwlock_rdlock(&rwlock), pthread_rwlock_unlock(&rwlock))
    KIND("write", pthread_rwlock_wrlock(&rwlock), pthread_rwlock_unlock(&rwlock))
    KIND("signal", pthread_cond_signal(&cond), 0)
    return errors || left;
}
