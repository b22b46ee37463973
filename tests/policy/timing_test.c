/* Drives the polling trials, the turns and the seats with a made-up clock. */
#include "check.h"
#include "wait/backoff.h"
#include "wait/quantum.h"
#include "wait/release_flags.h"
#include "wait/spinners.h"

#include <pthread.h>

volatile uint32_t spk_detours[DETOUR_CELLS];

static uint64_t now = 1000 * SECOND;

/*
 * One thread on a lock for 50 ms. It collides every `interval`, and between collisions has as many
 * turns as its pace allows. Returns the share of its waits, in percent, that were patient.
 */
static uint64_t contend(struct hints *hints, uint64_t interval, unsigned eager_turns,
                        unsigned patient_turns)
{
    const uint64_t waits = 50 * MILLISECOND / interval;
    CHECK(waits > 0);
    uint64_t patient_waits = 0;

    for (uint64_t wait = 0; wait < waits; wait++, now += interval) {
        const bool patient = spk_pace_is_patient(hints, hints, now);
        patient_waits += patient;
        for (unsigned turn = patient ? patient_turns : eager_turns; turn; turn--)
            if (*detour_cell(hints) & DETOUR_TRIAL)
                spk_pace_count_turn(hints);
    }
    return 100 * patient_waits / waits;
}

static void each_lock_follows_its_faster_pace(void)
{
    static struct hints one;
    static struct hints other;

    CHECK(contend(&one, 2 * MICROSECOND, 10, 30) > 80);
    CHECK(contend(&other, 2 * MICROSECOND, 30, 10) < 10);
    CHECK(contend(&one, 2 * MICROSECOND, 10, 30) > 90);
    CHECK(contend(&one, 2 * MICROSECOND, 30, 10) < 20);
}

static void rare_collisions_start_no_trial(void)
{
    static struct hints quiet;
    CHECK_EQUAL(contend(&quiet, 50 * MICROSECOND, 10, 30), 0);
}

static void a_trial_ends_even_if_the_contention_does(void)
{
    static struct hints lock;
    for (int wait = 0; !(*detour_cell(&lock) & DETOUR_TRIAL); wait++, now += MICROSECOND) {
        CHECK(wait < 10000);
        (void)spk_pace_is_patient(&lock, &lock, now);
    }
    for (int turn = 0; *detour_cell(&lock) & DETOUR_TRIAL; turn++) {
        CHECK(turn < 100000);
        spk_pace_count_turn(&lock);
    }
}

/* How often a thread that collides every 5 µs for 10 ms is told to step aside. */
static unsigned steps_aside(const struct hints *hints)
{
    unsigned steps = 0;
    for (int wait = 0; wait < 2000; wait++, now += 5 * MICROSECOND)
        steps += turn_is_over(hints, now);
    return steps;
}

static void threads_step_aside_only_while_waits_are_very_long(void)
{
    static struct hints lock;

    spk_setting_store(SETTING_FAIR_AFTER, MILLISECOND);
    turn_note_wait(&lock, 2 * MILLISECOND, now);
    CHECK_EQUAL(steps_aside(&lock), 0);

    turn_note_wait(&lock, SECOND, now);
    const unsigned steps = steps_aside(&lock);
    CHECK(steps >= 20 && steps <= 200);

    now += SECOND;
    CHECK_EQUAL(steps_aside(&lock), 0);

    spk_setting_store(SETTING_FAIR_AFTER, NEVER);
    turn_note_wait(&lock, 1000 * SECOND, now);
    CHECK_EQUAL(steps_aside(&lock), 0);
}

static void abandoned_seats_expire_whatever_the_budget(void)
{
    for (uint64_t budget = 1; budget <= SECOND; budget *= 10) {
        uint32_t seats = 0;
        const uint64_t taken_at = now;

        CHECK(seat_take(&seats, 1, now, budget));
        while (!seat_take(&seats, 1, now += 10 * MICROSECOND, budget))
            CHECK(now - taken_at < budget + MILLISECOND);
        CHECK(now - taken_at > min_u64(budget, 30 * MILLISECOND));
        seat_leave(&seats);
        CHECK_EQUAL(seats, 0);
    }
}

static void a_renewed_seat_lasts(void)
{
    uint32_t seats = 0;

    CHECK(seat_take(&seats, 1, now, SECOND));
    for (int renewal = 0; renewal < 250; renewal++) {
        CHECK(!seat_take(&seats, 1, now += SEATS_RENEW_AFTER, SECOND));
        seat_renew(&seats, now);
    }
    seat_leave(&seats);
    seat_renew(&seats, now);
    CHECK_EQUAL(seats, 0);
}

static void *run_all(void *unused)
{
    each_lock_follows_its_faster_pace();
    rare_collisions_start_no_trial();
    a_trial_ends_even_if_the_contention_does();
    threads_step_aside_only_while_waits_are_very_long();
    abandoned_seats_expire_whatever_the_budget();
    a_renewed_seat_lasts();
    return unused;
}

/* The stack's address chooses a thread's shard, so this one's frames must not straddle two. */
int main(void)
{
    const size_t size = (size_t)1 << 20;
    char *stack = aligned_alloc(size, size);
    pthread_attr_t attributes;
    pthread_t thread;

    CHECK(stack);
    CHECK_EQUAL(pthread_attr_init(&attributes), 0);
    CHECK_EQUAL(pthread_attr_setstack(&attributes, stack, size), 0);
    CHECK_EQUAL(pthread_create(&thread, &attributes, run_all, NULL), 0);
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
    free(stack);
    return 0;
}
