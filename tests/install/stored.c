/*
 * usage: stored FILE leave | resume
 *
 * Leaves shared locks in a file, in each state that can outlast a program, or goes on using them.
 * Built with -DSUBJECT_PRELOADED it uses pthread spinlocks.
 */
#include "waiter.h"

#include <fcntl.h>

static void leave_unused(subject_t *lock)
{
    (void)lock;
}

static void leave_after_contention(subject_t *lock)
{
    take(lock);
    hand_over(lock, park_waiter(lock, IN_PROCESS));
}

static void leave_with_dead_sleeper(subject_t *lock)
{
    take(lock);
    const struct waiter *waiter = park_waiter(lock, IN_PROCESS);
    let_sleep_deepen();
    kill_process(waiter->process);
}

static void leave_promised_to_dead_sleeper(subject_t *lock)
{
    set("FAIR_AFTER", "0");
    leave_with_dead_sleeper(lock);
    release(lock);
    set("FAIR_AFTER", "");
}

static void leave_with_dead_spinner(subject_t *lock)
{
    set("PARK", "never");
    set("SPIN_MIN", "1s");
    take(lock);
    const struct waiter *waiter = start_waiter(lock, IN_PROCESS);
    sleep_ns(MS(10));
    kill_process(waiter->process);
    set("SPIN_MIN", "");
    set("PARK", "");
}

static const struct {
    void (*leave)(subject_t *lock);
    bool is_held;
} states[] = {
    {leave_unused, false}, {leave_after_contention, false}, {leave_promised_to_dead_sleeper, false},
    {take, true},          {leave_with_dead_sleeper, true}, {leave_with_dead_spinner, true},
};

/* With the rescue off, a lock that is no longer known to be shared strands the other process. */
static void resume(subject_t *lock, bool is_held)
{
    turn_rescue_off();
    CHECK_EQUAL(SUBJECT(trylock)(lock), is_held ? EBUSY : 0);
    hand_over(lock, park_waiter(lock, IN_PROCESS));
    check_idle(lock);
}

int main(int argc, char **argv)
{
    CHECK_EQUAL(argc, 3);
    const bool resumes = strcmp(argv[2], "resume") == 0;
    const size_t size = COUNT_OF(states) * sizeof(subject_t);
    const int file = open(argv[1], resumes ? O_RDWR : O_RDWR | O_CREAT | O_EXCL, 0600);
    CHECK(file >= 0 && ftruncate(file, (off_t)size) == 0);
    subject_t *locks = map_shared(size, file);

    for (size_t i = 0; i < COUNT_OF(states); i++) {
        if (resumes) {
            resume(&locks[i], states[i].is_held);
        } else {
            CHECK_EQUAL(SUBJECT(init)(&locks[i], SUBJECT_SHARED), 0);
            states[i].leave(&locks[i]);
        }
    }
    return 0;
}
