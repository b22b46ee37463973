/* Locks and unlocks a mutex that nobody else wants: uncontended PAIRS [threaded] */
#include "check.h"

#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void *do_nothing(void *unused)
{
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    int errors = 0;

    CHECK(argc > 1);
    if (argc > 2) { /* glibc leaves out the atomics until then */
        CHECK_EQUAL(pthread_create(&thread, NULL, do_nothing, NULL), 0);
        CHECK_EQUAL(pthread_join(thread, NULL), 0);
    }
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
        errors |= pthread_mutex_lock(&mutex);
        errors |= pthread_mutex_unlock(&mutex);
    }
    return errors != 0;
}
