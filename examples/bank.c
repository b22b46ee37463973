/* A program that hangs, for `spinpark why` to explain: two threads take two locks in opposite
 * orders. */
#define _GNU_SOURCE

#include <pthread.h>

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold_one;

static void *audit(void *unused)
{
    pthread_setname_np(pthread_self(), "audit");
    pthread_mutex_lock(&ledger);
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(&accounts);
    return unused;
}

static void transfer(void)
{
    pthread_mutex_lock(&accounts);
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(&ledger);
}

int main(void)
{
    pthread_t auditor;

    pthread_barrier_init(&both_hold_one, NULL, 2);
    if (pthread_create(&auditor, NULL, audit, NULL) != 0)
        return 1;
    transfer();
    return 0;
}
