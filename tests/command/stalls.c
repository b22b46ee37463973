/* A program to record, whose waits never end: stalls STEP. It then makes the file "ready". */
#include "spinpark.h"
#include "staging.h"

#include <semaphore.h>

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t catalogue = PTHREAD_RWLOCK_INITIALIZER;
static pthread_spinlock_t counter;
static spinpark_t native;
static sem_t gate;
static sem_t events;

SCENE(gate, &gate, sem_wait, sem_wait, sem_post)

/* The victim holds `ledger` and waits for the lock, whose holder then wants `ledger`. */
#define CYCLE(name, lock, take)                                                                    \
    static OWN_FRAME void victim_in_##name(void)                                                   \
    {                                                                                              \
        pthread_mutex_lock(&ledger);                                                               \
        work = take(lock);                                                                         \
    }                                                                                              \
    static OWN_FRAME void hog_in_##name(void)                                                      \
    {                                                                                              \
        take(lock);                                                                                \
        keep_waiting(victim_in_##name);                                                            \
        announce();                                                                                \
        work = pthread_mutex_lock(&ledger);                                                        \
    }

static void announce(void)
{
    FILE *file = fopen("starting", "w");

    CHECK(file && fprintf(file, "%d\n", (int)getpid()) > 0 && fclose(file) == 0);
    CHECK_EQUAL(rename("starting", "ready"), 0);
}

CYCLE(mutex, &accounts, pthread_mutex_lock)
CYCLE(rwlock, &catalogue, pthread_rwlock_wrlock)
CYCLE(semaphore, &gate, sem_wait)
CYCLE(spinlock, &counter, pthread_spin_lock)
CYCLE(native, &native, spinpark_lock)

static OWN_FRAME void victim_in_retaking(void)
{
    pthread_mutex_lock(&ledger);
    pthread_mutex_lock(&accounts);
    work = pthread_cond_wait(&condition, &accounts);
}

static OWN_FRAME void hog_in_retaking(void)
{
    keep_waiting(victim_in_retaking);
    pthread_mutex_lock(&accounts);
    pthread_cond_signal(&condition);
    announce();
    work = pthread_mutex_lock(&ledger);
}

static OWN_FRAME void victim_of_sleep(void)
{
    pthread_mutex_lock(&accounts);
    work = pthread_mutex_unlock(&accounts);
}

/* Until the test removes the file. */
static OWN_FRAME void hog_asleep(void)
{
    pthread_mutex_lock(&accounts);
    keep_waiting(victim_of_sleep);
    keep_waiting(victim_of_sleep);
    announce();
    while (access("ready", F_OK) == 0)
        sleep_ns(MS(50));
    pthread_mutex_unlock(&accounts);
    join_victims();
}

static void await_condition(void)
{
    pthread_mutex_lock(&accounts);
    pthread_cond_wait(&condition, &accounts);
}

static void await_event(void)
{
    sem_wait(&events);
}

/* The mutex is held, but the sleeper on its condition does not want it. */
static void idle(void)
{
    keep_waiting(await_condition);
    pthread_mutex_lock(&accounts);
    CHECK(sem_init(&events, 0, 1) == 0 && sem_wait(&events) == 0);
    keep_waiting(await_event);
    sleep_ns(MS(400));
}

static const struct step steps[] = {
    {"mutex", hog_in_mutex},       {"rwlock", hog_in_rwlock}, {"semaphore", hog_in_semaphore},
    {"spinlock", hog_in_spinlock}, {"native", hog_in_native}, {"retaking", hog_in_retaking},
    {"gate", stage_gate},          {"asleep", hog_asleep},    {"idle", idle},
};

int main(int argc, char **argv)
{
    CHECK(argc > 1 && sem_init(&gate, 0, 1) == 0);
    CHECK_EQUAL(pthread_spin_init(&counter, PTHREAD_PROCESS_PRIVATE), 0);
    alarm(30);
    take_steps(steps, COUNT_OF(steps), argv + 1);
    return 0;
}
