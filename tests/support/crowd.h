/* Threads or processes that add to one unguarded counter, which only exclusion keeps exact. */
#ifndef TESTS_CROWD_H
#define TESTS_CROWD_H

#include "waiter.h"

#include <limits.h>

#define LARGEST_CROWD 64

struct tally {
    subject_t lock;
    volatile unsigned count;
};

struct member {
    struct tally *tally;
    subject_t *lock;
    int (*acquire)(subject_t *lock);
    int (*release)(subject_t *lock);
    pthread_t thread;
    pid_t process;
    unsigned turns;
    unsigned last_turn;
};

struct crowd {
    struct tally tally;
    int size;
    struct member members[LARGEST_CROWD];
};

static inline void *run_member(void *argument)
{
    struct member *self = argument;

    for (unsigned turn = 1; turn <= PEEK(self->last_turn); turn++) {
        errno = EDOM;
        CHECK_EQUAL(self->acquire(self->lock), 0);
        const unsigned count = self->tally->count;
        /* Long holds make others park, and make contention even on one CPU. */
        if (turn % 256 == 0) {
            sleep_ns(US(100));
            errno = EDOM;
        }
        self->tally->count = count + 1;
        CHECK_EQUAL(self->release(self->lock), 0);
        CHECK_EQUAL(errno, EDOM);
        POST(self->turns, turn);
    }
    return NULL;
}

static inline struct crowd *init_crowd(struct crowd *crowd, int sharing)
{
    CHECK_EQUAL(SUBJECT(init)(&crowd->tally.lock, sharing), 0);
    return crowd;
}

static inline struct crowd *new_crowd(int sharing)
{
    return init_crowd(shared_memory(sizeof(struct crowd)), sharing);
}

/* Whatever `habits` leaves out is the ordinary: the crowd's own lock, locked and unlocked. */
static inline void add_member(struct crowd *crowd, enum place place, struct member habits)
{
    CHECK(crowd->size < LARGEST_CROWD);
    struct member *member = &crowd->members[crowd->size++];
    member->tally = &crowd->tally;
    member->last_turn = UINT_MAX;
    member->lock = habits.lock ? habits.lock : &crowd->tally.lock;
    member->acquire = habits.acquire ? habits.acquire : SUBJECT(lock);
    member->release = habits.release ? habits.release : SUBJECT(unlock);
    if (place == IN_THREAD)
        member->thread = start_thread(run_member, member);
    else
        member->process = start_process(run_member, member);
}

static inline struct crowd *add_members(struct crowd *crowd, enum place place, int count)
{
    while (count-- > 0)
        add_member(crowd, place, (struct member){.lock = NULL});
    return crowd;
}

static inline void await_first_turns(struct crowd *crowd)
{
    for (int i = 0; i < crowd->size; i++)
        AWAIT(PEEK(crowd->members[i].turns) > 0);
}

static inline void finish_crowd(struct crowd *crowd)
{
    unsigned turns = 0;

    /* Each stops by itself, so that finishing does not depend on fairness. */
    for (struct member *member = crowd->members; member < crowd->members + crowd->size; member++)
        POST(member->last_turn, PEEK(member->turns) + 3000);
    for (struct member *member = crowd->members; member < crowd->members + crowd->size; member++) {
        if (member->process)
            join_process(member->process);
        else
            join_thread(member->thread);
        turns += member->turns;
    }
    CHECK_EQUAL(crowd->tally.count, turns);
    check_idle(crowd->members[0].lock);
}

static inline int lock_by_trying(subject_t *lock)
{
    int result;
    while ((result = SUBJECT(trylock)(lock)) == EBUSY)
        sched_yield();
    return result;
}

#endif
