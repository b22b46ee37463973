/*
 * usage: shared_primitives FILE leave | resume | add PLACE PLACES
 *
 * Shared reader-writer locks and a shared condition in a file, used by processes of any version.
 * `leave` creates them in the states that can outlast a program, and `resume` makes them idle
 * again. Then PLACES processes `add` at once.
 */
#include "waiter.h"

#define ROUNDS           40
#define WRITES_PER_ROUND 500

static struct file {
    spinpark_rwlock_t read_twice, written, with_dead_writer;
    spinpark_t mutex;
    spinpark_cond_t turn_changed;
    unsigned turn;
    volatile unsigned count;
} * file;

static void *write_when_free(void *lock)
{
    CHECK_EQUAL(spinpark_rwlock_wrlock(lock), 0);
    return NULL;
}

static void *wait_for_ever(void *unused)
{
    take(&file->mutex);
    while (spinpark_cond_wait(&file->turn_changed, &file->mutex) == 0)
        continue;
    return unused;
}

static void kill_in_its_sleep(pid_t process)
{
    await_sleep(process);
    kill_process(process);
}

static void leave(void)
{
    CHECK_EQUAL(spinpark_rwlock_init(&file->read_twice, SPINPARK_SHARED), 0);
    CHECK_EQUAL(spinpark_rwlock_rdlock(&file->read_twice), 0);
    CHECK_EQUAL(spinpark_rwlock_rdlock(&file->read_twice), 0);

    CHECK_EQUAL(spinpark_rwlock_init(&file->written, SPINPARK_SHARED), 0);
    CHECK_EQUAL(spinpark_rwlock_wrlock(&file->written), 0);

    CHECK_EQUAL(spinpark_rwlock_init(&file->with_dead_writer, SPINPARK_SHARED), 0);
    CHECK_EQUAL(spinpark_rwlock_rdlock(&file->with_dead_writer), 0);
    kill_in_its_sleep(start_process(write_when_free, &file->with_dead_writer));

    CHECK_EQUAL(spinpark_init(&file->mutex, SPINPARK_SHARED), 0);
    CHECK_EQUAL(spinpark_cond_init(&file->turn_changed, SPINPARK_SHARED), 0);
    kill_in_its_sleep(start_process(wait_for_ever, NULL));
}

static void release_readers_and_write(spinpark_rwlock_t *lock, unsigned readers)
{
    for (; readers > 0; readers--) {
        CHECK_EQUAL(spinpark_rwlock_trywrlock(lock), EBUSY);
        CHECK_EQUAL(spinpark_rwlock_rdunlock(lock), 0);
    }
    CHECK_EQUAL(spinpark_rwlock_wrlock(lock), 0);
    CHECK_EQUAL(spinpark_rwlock_wrunlock(lock), 0);
}

static void resume(void)
{
    release_readers_and_write(&file->read_twice, 2);
    release_readers_and_write(&file->with_dead_writer, 1);
    CHECK_EQUAL(spinpark_rwlock_tryrdlock(&file->written), EBUSY);
    CHECK_EQUAL(spinpark_rwlock_wrunlock(&file->written), 0);
    release_readers_and_write(&file->written, 0);
}

/* The count is odd only while a writer is inside. Long holds make the other side park. */
static void write_and_read(spinpark_rwlock_t *lock, unsigned turn)
{
    CHECK_EQUAL(spinpark_rwlock_wrlock(lock), 0);
    const unsigned count = file->count;
    file->count = count + 1;
    if (turn % 64 == 0)
        sleep_ns(US(100));
    file->count = count + 2;
    CHECK_EQUAL(spinpark_rwlock_wrunlock(lock), 0);

    CHECK_EQUAL(spinpark_rwlock_rdlock(lock), 0);
    const unsigned seen = file->count;
    if (turn % 64 == 32)
        sleep_ns(US(100));
    CHECK(seen % 2 == 0 && file->count == seen);
    CHECK_EQUAL(spinpark_rwlock_rdunlock(lock), 0);
}

/* A lost signal is a hang here. */
static void take_turn(unsigned turn, unsigned awaited)
{
    take(&file->mutex);
    while (file->turn != turn)
        CHECK_EQUAL(spinpark_cond_wait(&file->turn_changed, &file->mutex), 0);
    file->turn++;
    CHECK_EQUAL(spinpark_cond_broadcast(&file->turn_changed), 0);
    while (file->turn < awaited)
        CHECK_EQUAL(spinpark_cond_wait(&file->turn_changed, &file->mutex), 0);
    release(&file->mutex);
}

static void add(unsigned place, unsigned places)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        for (unsigned turn = 0; turn < WRITES_PER_ROUND; turn++)
            write_and_read(&file->read_twice, turn);
        take_turn(round * places + place, (round + 1) * places);
    }
    CHECK_EQUAL(file->count, 2 * places * ROUNDS * WRITES_PER_ROUND);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3 || argc == 5);
    const int descriptor = open(argv[1], O_RDWR | O_CREAT, 0600);
    CHECK(descriptor >= 0 && ftruncate(descriptor, sizeof *file) == 0);
    file = map_shared(sizeof *file, descriptor);

    if (argc == 5)
        add((unsigned)strtoul(argv[3], NULL, 10), (unsigned)strtoul(argv[4], NULL, 10));
    else if (strcmp(argv[2], "leave") == 0)
        leave();
    else
        resume();
    return 0;
}
