/* The queue at its real size, with more sleepers than posix.c has condition variables. */
#include "cases.h"
#include "waiter.h"

#define SLEEPERS 300

static int arrived[SLEEPERS];
static spinpark_t lock = SPINPARK_INIT;
static int served;

static void *take_one_turn(void *flag)
{
    POST(*(int *)flag, 1);
    take(&lock);
    served++;
    release(&lock);
    return NULL;
}

TEST(one_unlock_leads_to_hundreds_of_sleepers)
{
    pthread_t threads[SLEEPERS];

    turn_rescue_off();
    take(&lock);
    for (int i = 0; i < SLEEPERS; i++)
        threads[i] = start_thread(take_one_turn, &arrived[i]);
    for (int i = 0; i < SLEEPERS; i++)
        AWAIT(PEEK(arrived[i]));
    let_sleep_deepen();
    release(&lock);
    for (int i = 0; i < SLEEPERS; i++)
        join_thread(threads[i]);
    CHECK_EQUAL(served, SLEEPERS);
    check_idle(&lock);
}
