/* The adapter, under PostgreSQL's own headers, between processes. No server is involved. */
#include "postgres.h"

#include "storage/spin.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* PostgreSQL sends these to its own port library, which is not linked here. */
#undef fprintf
#include "check.h"

#define BACKENDS   8
#define TURNS      20000
#define EXIT_PANIC 42

static struct {
    slock_t lock;
    long count;
    int stuck_line;
} * shared;

/* Stands in for the function in s_lock.c that raises the PANIC. */
static void s_lock_stuck(const char *file, int line, const char *function)
{
    CHECK(strstr(file, "adapter_test.c") && strcmp(function, "wait_in_vain") == 0);
    CHECK_EQUAL(line, shared->stuck_line);
    _Exit(EXIT_PANIC);
}

#include "s_lock_stuck.h"

static void start_backend(void (*work)(void))
{
    const pid_t pid = fork();
    CHECK(pid >= 0);
    if (pid == 0) {
        alarm(100);
        work();
        _Exit(0);
    }
}

static void expect_exit(int expected)
{
    int status = 0;
    CHECK(wait(&status) > 0 && WIFEXITED(status));
    CHECK_EQUAL(WEXITSTATUS(status), expected);
}

static void count(void)
{
    for (int turn = 0; turn < TURNS; turn++) {
        SpinLockAcquire(&shared->lock);
        const long before = shared->count;
        if (turn % 1000 == 0)
            usleep(200); /* sends the others to sleep */
        shared->count = before + 1;
        SpinLockRelease(&shared->lock);
    }
}

static void wait_in_vain(void)
{
    CHECK_EQUAL(spinpark_set("STUCK_AFTER", "1500ms"), 0);
    shared->stuck_line = __LINE__ + 1;
    SpinLockAcquire(&shared->lock);
}

int main(void)
{
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(shared != MAP_FAILED);
    memset(shared, 0xFF, sizeof shared->lock);

    SpinLockInit(&shared->lock);
    CHECK(SpinLockFree(&shared->lock));
    CHECK(!TAS(&shared->lock));
    CHECK(TAS(&shared->lock) && TAS_SPIN(&shared->lock) && !SpinLockFree(&shared->lock));
    CHECK(spinpark_is_locked(&shared->lock));

    start_backend(wait_in_vain);
    expect_exit(EXIT_PANIC);
    SpinLockInit(&shared->lock);

    /* A private lock would pass the count too, by its timeouts. */
    spinpark_t truly_shared;
    CHECK_EQUAL(spinpark_init(&truly_shared, SPINPARK_SHARED), 0);
    CHECK(memcmp(&truly_shared, &shared->lock, sizeof truly_shared) == 0);

    for (int i = 0; i < BACKENDS; i++)
        start_backend(count);
    for (int i = 0; i < BACKENDS; i++)
        expect_exit(0);
    CHECK_EQUAL(shared->count, (long)BACKENDS * TURNS);
    return 0;
}
