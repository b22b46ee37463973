/* A bounded queue that signals while it holds its mutex: queue PRODUCERS ITEMS_EACH */
#include "check.h"

#include <pthread.h>

#define CAPACITY       64
#define MOST_PRODUCERS 32

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t has_room, has_item;
    unsigned long put, taken;
    unsigned long items[CAPACITY];
} queue = {
    PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, 0, {0}};

static unsigned long items_each;

static void *produce(void *unused)
{
    for (unsigned long item = 1; item <= items_each; item++) {
        pthread_mutex_lock(&queue.mutex);
        while (queue.put - queue.taken == CAPACITY)
            pthread_cond_wait(&queue.has_room, &queue.mutex);
        queue.items[queue.put++ % CAPACITY] = item;
        pthread_cond_signal(&queue.has_item);
        pthread_mutex_unlock(&queue.mutex);
    }
    return unused;
}

static void *consume(void *result)
{
    unsigned long long sum = 0;

    for (unsigned long i = 0; i < items_each; i++) {
        pthread_mutex_lock(&queue.mutex);
        while (queue.put == queue.taken)
            pthread_cond_wait(&queue.has_item, &queue.mutex);
        sum += queue.items[queue.taken++ % CAPACITY];
        pthread_cond_signal(&queue.has_room);
        pthread_mutex_unlock(&queue.mutex);
    }
    *(unsigned long long *)result = sum;
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t producers[MOST_PRODUCERS];
    pthread_t consumers[MOST_PRODUCERS];
    unsigned long long sums[MOST_PRODUCERS];
    unsigned long long sum = 0;
    const unsigned long count = argc == 3 ? strtoul(argv[1], NULL, 10) : 0;

    CHECK(count > 0 && count <= MOST_PRODUCERS);
    items_each = strtoul(argv[2], NULL, 10);
    for (size_t i = 0; i < count; i++) {
        CHECK_EQUAL(pthread_create(&producers[i], NULL, produce, NULL), 0);
        CHECK_EQUAL(pthread_create(&consumers[i], NULL, consume, &sums[i]), 0);
    }
    for (size_t i = 0; i < count; i++) {
        CHECK_EQUAL(pthread_join(producers[i], NULL), 0);
        CHECK_EQUAL(pthread_join(consumers[i], NULL), 0);
        sum += sums[i];
    }
    CHECK_EQUAL(sum, (items_each + 1ULL) * items_each / 2 * count);
    return 0;
}
