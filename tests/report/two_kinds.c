/* Linked with libspinpark.a: waits for a native lock, and for a POSIX one if that is preloaded. */
#include "subject.h"
#include "timing.h"

static spinpark_t native_lock;
static pthread_spinlock_t posix_lock;
static int arrived;

static void *wait_for_posix_lock(void *unused)
{
    POST(arrived, 1);
    CHECK_EQUAL(pthread_spin_lock(&posix_lock), 0);
    CHECK_EQUAL(pthread_spin_unlock(&posix_lock), 0);
    return unused;
}

/* With an argument, asks for a report there and exits with the result. */
int main(int argc, char **argv)
{
    take(&native_lock);
    CHECK_EQUAL(spinpark_lock_for(&native_lock, 0), ETIMEDOUT);
    release(&native_lock);
    CHECK_EQUAL(spinpark_name(&native_lock, "native"), 0);

    CHECK_EQUAL(pthread_spin_init(&posix_lock, PTHREAD_PROCESS_PRIVATE), 0);
    for (int i = 0; i < 10; i++) {
        POST(arrived, 0);
        CHECK_EQUAL(pthread_spin_lock(&posix_lock), 0);
        const pthread_t thread = start_thread(wait_for_posix_lock, NULL);
        AWAIT(PEEK(arrived));
        sleep_ns(MS(2));
        CHECK_EQUAL(pthread_spin_unlock(&posix_lock), 0);
        join_thread(thread);
    }
    return argc > 1 ? spinpark_report(argv[1]) : 0;
}
