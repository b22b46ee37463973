/* Prints LevelDB's random reads a second: leveldb_reads DIRECTORY THREADS */
#include "tasks.h"
#include "timing.h"

#include <leveldb/c.h>
#include <string.h>

#define KEYS         2000
#define MOST_THREADS 64
#define DURATION     MS(300)

static leveldb_t *database;
static int stop;

struct key {
    char text[16];
};

static struct key key_of(uint64_t number)
{
    struct key key = {""};
    (void)snprintf(key.text, sizeof key.text, "key%08u", (unsigned)(number % KEYS));
    return key;
}

/* Each key is its own value. */
static void fill(const char *directory)
{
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
}

static void *read_at_random(void *seed)
{
    leveldb_readoptions_t *reading = leveldb_readoptions_create();
    uint64_t random = (uintptr_t)seed;
    uintptr_t reads = 0;

    for (; !PEEK(stop); reads++) {
        random = random * UINT64_C(6364136223846793005) + 1;

        const struct key key = key_of(random >> 33);
        size_t length = 0;
        char *error = NULL;
        char *value = leveldb_get(database, reading, key.text, sizeof key, &length, &error);
        CHECK(value && length == sizeof key && memcmp(value, key.text, length) == 0);
        leveldb_free(value);
    }
    return (void *)reads;
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST_THREADS];
    const unsigned long count = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;
    uint64_t reads = 0;

    CHECK(count > 0 && count <= MOST_THREADS);
    fill(argv[1]);

    const uint64_t start = now_ns();
    for (uintptr_t i = 0; i < count; i++)
        threads[i] = start_thread(read_at_random, (void *)i);
    sleep_ns(DURATION);
    POST(stop, 1);
    for (size_t i = 0; i < count; i++)
        reads += (uintptr_t)join_thread(threads[i]);
    printf("%.0f\n", (double)reads * 1e9 / (double)(now_ns() - start));
    leveldb_close(database);
    return 0;
}
