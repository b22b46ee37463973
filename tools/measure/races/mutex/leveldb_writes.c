/* Random writes to LevelDB, of which some are read back: leveldb_writes DIRECTORY THREADS WRITES */
#include "tasks.h"

#include <leveldb/c.h>
#include <stdint.h>
#include <string.h>

#define MOST_THREADS 64
#define CHECK_EVERY  64

static leveldb_t *database;
static unsigned long writes_each;

/* The value begins with its key. */
struct record {
    char key[16];
    char rest[84];
};

static struct record next_record(uint64_t *random)
{
    struct record record = {"", ""};

    *random = *random * UINT64_C(6364136223846793005) + 1;
    (void)snprintf(record.key, sizeof record.key, "%015u", (unsigned)(*random >> 33));
    return record;
}

static void *write_at_random(void *seed)
{
    const leveldb_writeoptions_t *writing = leveldb_writeoptions_create();
    uint64_t random = (uintptr_t)seed;
    char *error = NULL;

    for (unsigned long i = 0; i < writes_each; i++) {
        const struct record record = next_record(&random);
        leveldb_put(database, writing, record.key, sizeof record.key, (const char *)&record,
                    sizeof record, &error);
        CHECK(!error);
    }
    return NULL;
}

static void read_back(uint64_t random)
{
    const leveldb_readoptions_t *reading = leveldb_readoptions_create();

    for (unsigned long i = 0; i < writes_each; i++) {
        const struct record record = next_record(&random);
        size_t length = 0;
        char *error = NULL;

        if (i % CHECK_EVERY)
            continue;
        char *value =
            leveldb_get(database, reading, record.key, sizeof record.key, &length, &error);
        CHECK(value && length == sizeof record && memcmp(value, &record, length) == 0);
        leveldb_free(value);
    }
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST_THREADS];
    const unsigned long count = argc == 4 ? strtoul(argv[2], NULL, 10) : 0;
    leveldb_options_t *options = leveldb_options_create();
    char *error = NULL;

    CHECK(count > 0 && count <= MOST_THREADS);
    writes_each = strtoul(argv[3], NULL, 10) / count;
    leveldb_options_set_create_if_missing(options, 1);
    database = leveldb_open(options, argv[1], &error);
    CHECK(!error);
    for (uintptr_t i = 0; i < count; i++)
        threads[i] = start_thread(write_at_random, (void *)(i << 24));
    for (size_t i = 0; i < count; i++)
        join_thread(threads[i]);
    for (uint64_t i = 0; i < count; i++)
        read_back(i << 24);
    leveldb_close(database);
    return 0;
}
