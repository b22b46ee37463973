/*
 * usage: sharer FILE create | add TURNS | total
 *
 * One process among several, of any version, that count under a lock in a mapped file. Built with
 * -DSUBJECT_PRELOADED it uses a pthread spinlock.
 */
#include "subject.h"
#include "timing.h"

#include <fcntl.h>

struct file {
    subject_t lock;
    volatile unsigned count;
};

static struct file *file;
static unsigned turns;

static void *add(void *unused)
{
    for (unsigned turn = 1; turn <= turns; turn++) {
        take(&file->lock);
        const unsigned count = file->count;
        /* Long holds make others park, and the longest make them ask for a handoff. */
        if (turn % 512 == 0)
            sleep_ns(turn % 8192 ? US(100) : MS(3));
        file->count = count + 1;
        release(&file->lock);
    }
    return unused;
}

int main(int argc, char **argv)
{
    CHECK(argc >= 3);
    const int descriptor = open(argv[1], O_RDWR | O_CREAT, 0600);
    CHECK(descriptor >= 0 && ftruncate(descriptor, sizeof *file) == 0);
    file = map_shared(sizeof *file, descriptor);

    if (strcmp(argv[2], "create") == 0) {
        file->count = 0;
        return SUBJECT(init)(&file->lock, SUBJECT_SHARED);
    }
    if (strcmp(argv[2], "total") == 0) {
        check_idle(&file->lock);
        printf("%u\n", file->count);
        return 0;
    }

    CHECK_EQUAL(argc, 4);
    turns = (unsigned)strtoul(argv[3], NULL, 10);
    const pthread_t other = start_thread(add, NULL);
    add(NULL);
    join_thread(other);
    printf("%llu\n", (unsigned long long)counters().parks);
    return 0;
}
