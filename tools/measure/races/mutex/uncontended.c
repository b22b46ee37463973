/* Uses an object that nobody else wants: uncontended KIND TIMES [threaded] */
#include "tasks.h"

#include <string.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_mutex_t shared, robust;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t cond = PTHREAD_COND_INITIALIZER;

static void *do_nothing(void *unused)
{
    return unused;
}

static void init_shared(pthread_mutex_t *lock, int robustness)
{
    pthread_mutexattr_t kind;

    CHECK(pthread_mutexattr_init(&kind) == 0 &&
          pthread_mutexattr_setrobust(&kind, robustness) == 0 &&
          pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED) == 0 &&
          pthread_mutex_init(lock, &kind) == 0);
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
    init_shared(&shared, PTHREAD_MUTEX_STALLED);
    init_shared(&robust, PTHREAD_MUTEX_ROBUST);
    if (argc > 3) /* glibc leaves out a mutex's atomics until then */
        join_thread(start_thread(do_nothing, NULL));

    long left = strtol(argv[2], NULL, 10);
    KIND("mutex", pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex))
    KIND("recursive", pthread_mutex_lock(&recursive), pthread_mutex_unlock(&recursive))
    KIND("shared", pthread_mutex_lock(&shared), pthread_mutex_unlock(&shared))
    KIND("robust", pthread_mutex_lock(&robust), pthread_mutex_unlock(&robust))
    KIND("read", pthread_rwlock_rdlock(&rwlock), pthread_rwlock_unlock(&rwlock))
    KIND("write", pthread_rwlock_wrlock(&rwlock), pthread_rwlock_unlock(&rwlock))
    KIND("signal", pthread_cond_signal(&cond), 0)
    return errors || left;
}
