/* A plain pthread program in which a signal handler waits for a lock while its thread exits. */
#include "tasks.h"
#include "timing.h"

#include <sys/syscall.h>

static pthread_spinlock_t handlers_lock;
static int target;
static int stop;

static void pass_through(int signal_number)
{
    (void)signal_number;
    CHECK_EQUAL(pthread_spin_lock(&handlers_lock), 0);
    CHECK_EQUAL(pthread_spin_unlock(&handlers_lock), 0);
}

static void mask_signal(int how)
{
    sigset_t only;
    CHECK(sigemptyset(&only) == 0 && sigaddset(&only, SIGUSR1) == 0);
    CHECK_EQUAL(pthread_sigmask(how, &only, NULL), 0);
}

static void *wait_and_exit(void *unused)
{
    pass_through(0);
    mask_signal(SIG_UNBLOCK);
    POST(target, (int)syscall(SYS_gettid));
    return unused;
}

static void *signal_while_holding(void *unused)
{
    for (uint64_t round = 0; !PEEK(stop); round++) {
        CHECK_EQUAL(pthread_spin_lock(&handlers_lock), 0);
        for (int i = 0; i < 3; i++)
            (void)syscall(SYS_tgkill, getpid(), PEEK(target), SIGUSR1);
        CHECK_EQUAL(pthread_spin_unlock(&handlers_lock), 0);
        burn_ns(round * 397 % 6000);
    }
    return unused;
}

int main(void)
{
    const uint64_t end = now_ns() + MS(3000);

    CHECK_EQUAL(pthread_spin_init(&handlers_lock, PTHREAD_PROCESS_PRIVATE), 0);
    handle_signal(SIGUSR1, pass_through);
    mask_signal(SIG_BLOCK);

    const pthread_t holder = start_thread(signal_while_holding, NULL);
    while (now_ns() < end)
        join_thread(start_thread(wait_and_exit, NULL));
    POST(stop, 1);
    join_thread(holder);
    return 0;
}
