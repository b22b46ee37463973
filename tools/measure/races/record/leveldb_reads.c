/*
 * Prints how many random reads LevelDB makes: leveldb_reads DIRECTORY THREADS PARITY ROUND
 *
 * It works in only the even or only the odd slots of the clock. A virtual machine's rate can halve
 * from one second to the next, and two copies that take turns see the same changes.
 */
#include "tasks.h"
#include "timing.h"

#include <leveldb/c.h>
#include <string.h>

#define KEYS         2000
#define MOST_THREADS 64
#define SLOT         MS(25)
#define SLOTS        12
#define BATCH        16 /* reads between looks at the clock */

static leveldb_t *database;
static uint64_t first_slot;
static size_t padding_size;
static void *volatile padding;

struct key {
    char text[16];
};

static struct key key_of(uint64_t number)
{
    struct key key = {""};
    (void)snprintf(key.text, sizeof key.text, "key%08u", (unsigned)(number % KEYS));
    return key;
}

/*
 * Each key is its own value. The rate varies by a third with the mutex's place in its cache line,
 * which any preload can shift. A new thread has a heap of its own, so the padding alone decides it.
 */
static void *fill(void *directory)
{
    padding = malloc(padding_size);

    leveldb_options_t *options = leveldb_options_create();
    leveldb_writeoptions_t *writing = leveldb_writeoptions_create();
    char *error = NULL;

    leveldb_options_set_create_if_missing(options, 1);
    database = leveldb_open(options, directory, &error);
    for (unsigned i = 0; i < KEYS && !error; i++) {
        const struct key key = key_of(i);
        leveldb_put(database, writing, key.text, sizeof key, key.text, sizeof key, &error);
    }
    CHECK(!error);
    return NULL;
}

static void read_key(const leveldb_readoptions_t *reading, struct key key)
{
    size_t length = 0;
    char *error = NULL;
    char *value = leveldb_get(database, reading, key.text, sizeof key, &length, &error);

    CHECK(value && length == sizeof key && memcmp(value, key.text, length) == 0);
    leveldb_free(value);
}

static void *read_at_random(void *seed)
{
    const leveldb_readoptions_t *reading = leveldb_readoptions_create();
    uint64_t random = (uintptr_t)seed;
    uintptr_t reads = 0;

    for (uint64_t turn = 0; turn < SLOTS; turn++) {
        const uint64_t start = (first_slot + 2 * turn) * SLOT;
        const uint64_t now = now_ns();

        sleep_ns(start > now ? start - now : 0);
        while (now_ns() < start + SLOT) {
            for (int i = 0; i < BATCH; i++, reads++) {
                random = random * UINT64_C(6364136223846793005) + 1;
                read_key(reading, key_of(random >> 33));
            }
        }
    }
    return (void *)reads;
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST_THREADS];
    const unsigned long count = argc == 5 ? strtoul(argv[2], NULL, 10) : 0;
    unsigned long long reads = 0;

    CHECK(count > 0 && count <= MOST_THREADS);
    padding_size = 16 * (2 + strtoul(argv[4], NULL, 10) / 2 % 4);
    join_thread(start_thread(fill, argv[1]));
    first_slot = (now_ns() / SLOT / 2 + 1) * 2 + strtoul(argv[3], NULL, 10);
    for (uintptr_t i = 0; i < count; i++)
        threads[i] = start_thread(read_at_random, (void *)i);
    for (size_t i = 0; i < count; i++)
        reads += (uintptr_t)join_thread(threads[i]);
    printf("%llu\n", reads);
    sleep_ns(4 * SLOT); /* so that making the report takes nothing from the other copy */
    leveldb_close(database);
    return 0;
}
