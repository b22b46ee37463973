/* Locks and unlocks a mutex that nobody else wants: uncontended PAIRS [threaded] */
#include "tasks.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void *do_nothing(void *unused)
{
    return unused;
}

int main(int argc, char **argv)
{
    int errors = 0;

    CHECK(argc > 1);
    if (argc > 2) /* glibc leaves out the atomics until then */
        join_thread(start_thread(do_nothing, NULL));
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
        errors |= pthread_mutex_lock(&mutex);
        errors |= pthread_mutex_unlock(&mutex);
    }
    return errors != 0;
}
