/* A read-mostly cache: hits share a reader-writer lock, and only a miss takes it alone. */
#include <pthread.h>
#include <spinpark.h>
#include <stdio.h>

enum {
    THREADS = 4,
    KEYS = 100,
    LOOKUPS_EACH = 100000
};

static spinpark_rwlock_t lock = SPINPARK_RWLOCK_INIT;
static int squares[KEYS + 1]; /* 0 until it is worked out */
static int misses;

static int square_of(int key)
{
    spinpark_rwlock_rdlock(&lock);
    int square = squares[key];
    spinpark_rwlock_rdunlock(&lock);
    if (square)
        return square;

    /* A read lock cannot be upgraded, so another thread may have filled the entry meanwhile. */
    spinpark_rwlock_wrlock(&lock);
    if (!squares[key]) {
        squares[key] = key * key;
        misses++;
    }
    square = squares[key];
    spinpark_rwlock_wrunlock(&lock);
    return square;
}

static void *look_up(void *own_errors)
{
    for (int i = 0; i < LOOKUPS_EACH; i++) {
        const int key = 1 + i % KEYS;
        *(int *)own_errors += square_of(key) != key * key;
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    int errors[THREADS] = {0};
    int all_errors = 0;

    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, look_up, &errors[i]) != 0)
            return 1;
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        all_errors += errors[i];
    }

    printf("%d lookups, %d misses\n", THREADS * LOOKUPS_EACH, misses);
    return all_errors != 0 || misses != KEYS;
}
