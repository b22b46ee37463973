/* Link it: spinpark's own functions. */
#include <pthread.h>
#include <spinpark.h>
#include <stdio.h>

enum {
    THREADS = 8,
    SALES_EACH = 100000
};

static spinpark_t lock = SPINPARK_INIT;
static long sold;

static void sell(void)
{
    spinpark_lock(&lock);
    sold++;
    spinpark_unlock(&lock);
}

static void *seller(void *unused)
{
    for (int i = 0; i < SALES_EACH; i++)
        sell();
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, seller, NULL) != 0)
            return 1;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    printf("sold %ld on spinpark %s\n", sold, spinpark_version());
    return sold != (long)THREADS * SALES_EACH;
}
