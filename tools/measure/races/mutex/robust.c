/*
 * Threads that work as long under one robust, process-shared mutex as outside it:
 *
 *     robust THREADS TURNS_EACH STEPS_OF_WORK
 */
#include "tasks.h"

#define MOST_THREADS 64

static pthread_mutex_t mutex;
static unsigned long turns_each, turns, steps_of_work;

static void work(unsigned long steps)
{
    for (unsigned state = 1; steps > 0; steps--) {
        state = state * 69069 + 1;
        __asm__ __volatile__("" : "+r"(state) : : "memory");
    }
}

static void *take_turns(void *unused)
{
    for (unsigned long turn = 0; turn < turns_each; turn++) {
        CHECK_EQUAL(pthread_mutex_lock(&mutex), 0);
        turns++;
        work(steps_of_work);
        CHECK_EQUAL(pthread_mutex_unlock(&mutex), 0);
        work(steps_of_work);
    }
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST_THREADS];
    pthread_mutexattr_t robust;
    const unsigned long count = argc == 4 ? strtoul(argv[1], NULL, 10) : 0;

    CHECK(count > 0 && count <= MOST_THREADS);
    turns_each = strtoul(argv[2], NULL, 10);
    steps_of_work = strtoul(argv[3], NULL, 10);
    CHECK(pthread_mutexattr_init(&robust) == 0 &&
          pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST) == 0 &&
          pthread_mutexattr_setpshared(&robust, PTHREAD_PROCESS_SHARED) == 0 &&
          pthread_mutex_init(&mutex, &robust) == 0);
    for (size_t i = 0; i < count; i++)
        threads[i] = start_thread(take_turns, NULL);
    for (size_t i = 0; i < count; i++)
        join_thread(threads[i]);
    CHECK_EQUAL(turns, count * turns_each);
    return 0;
}
