/* A program for recorded.sh, in which a function named hog_* keeps one named victim_* waiting. */
#include "turnstile.h"

#define OWN_FRAME __attribute__((noinline))

static spinpark_rwlock_t table_lock = SPINPARK_RWLOCK_INIT;
static pthread_t victim;

static void keep_waiting(void *(*function)(void *))
{
    const uint64_t parks = counters().parks;

    victim = start_thread(function, NULL);
    AWAIT(counters().parks > parks);
    sleep_ns(MS(10));
}

#define SCENE(name, hog_side, victim_side)                                                         \
    static OWN_FRAME void *victim_of_##name(void *unused)                                          \
    {                                                                                              \
        CHECK_EQUAL(spinpark_rwlock_##victim_side##lock(&table_lock), 0);                          \
        CHECK_EQUAL(spinpark_rwlock_##victim_side##unlock(&table_lock), 0);                        \
        return unused;                                                                             \
    }                                                                                              \
    static OWN_FRAME void hog_##name(void)                                                         \
    {                                                                                              \
        CHECK_EQUAL(spinpark_rwlock_##hog_side##lock(&table_lock), 0);                             \
        keep_waiting(victim_of_##name);                                                            \
        CHECK_EQUAL(spinpark_rwlock_##hog_side##unlock(&table_lock), 0);                           \
        join_thread(victim);                                                                       \
    }

SCENE(writer, wr, rd)
SCENE(reader, rd, wr)

static void wait_for_a_condition(void)
{
    struct turnstile *turnstile = add_passengers(new_turnstile(0), IN_THREAD, 1);

    let_sleep_deepen();
    issue_tickets(turnstile, 1, spinpark_cond_signal);
    finish_passengers(turnstile);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "writer") == 0)
            hog_writer();
        else if (strcmp(argv[i], "reader") == 0)
            hog_reader();
        else
            wait_for_a_condition();
    }
    return 0;
}
