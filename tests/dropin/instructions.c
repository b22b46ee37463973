/* Races one instruction wide, made certain by stopping one side at each instruction in turn. */
#include "cases.h"
#include "full_speed.h"
#include "waiter.h"

static subject_t *lock;

TEST(uncontended_pair_makes_one_atomic_whether_private_or_shared)
{
    if (!can_step())
        skip("single-stepping needs x86-64 and no sanitizer");
    check_full_speed(new_lock(SUBJECT_PRIVATE));
    check_full_speed(new_lock(SUBJECT_SHARED));
}

static int unlock_stepwise(void (*between)(const void *instruction))
{
    start_stepping(between);
    release(lock);
    return stop_stepping();
}

static int sleeper_id;

static int note_id_and_lock(subject_t *wanted)
{
    POST(sleeper_id, (int)syscall(SYS_gettid));
    return SUBJECT(lock)(wanted);
}

/* Whether that thread is in futex(2) with no timeout, so that only a wake-up can end its sleep. */
static bool sleeps_for_good(void)
{
    char text[256];
    (void)snprintf(text, sizeof text, "/proc/self/task/%d/syscall", PEEK(sleeper_id));
    FILE *file = fopen(text, "r");
    if (!file)
        return false;
    char *field = fgets(text, sizeof text, file);
    (void)fclose(file);

    unsigned long long call[5] = {0};
    for (size_t i = 0; field && i < COUNT_OF(call); i++)
        call[i] = strtoull(field, &field, 0);
    return call[0] == SYS_futex && call[1] == (uintptr_t)lock && call[4] == 0;
}

static int chosen_step;
static enum place latecomer_place;
static struct waiter *latecomer;
static int latecomers_parked;

static void let_latecomer_park(const void *instruction)
{
    (void)instruction;
    if (stepped_cost().instructions < chosen_step)
        return;
    latecomer = start_waiter_with(note_id_and_lock, lock, latecomer_place);
    AWAIT(PEEK(latecomer->finished) ||
          (latecomer->process ? parks_of(latecomer) > 0 : sleeps_for_good()));
    latecomers_parked += !PEEK(latecomer->finished);
    stop_stepping();
}

static void park_at_each_step_of_unlock(int sharing, enum place place, bool behind_a_sleeper)
{
    if (access("/proc/self/syscall", R_OK) != 0)
        skip("this kernel does not show what a thread waits for");
    lock = new_lock(sharing);
    latecomer_place = place;
    latecomers_parked = 0;
    for (chosen_step = 0;; chosen_step++) {
        take(lock);
        struct waiter *sleeper = behind_a_sleeper ? park_waiter(lock, IN_THREAD) : NULL;
        latecomer = NULL;
        unlock_stepwise(let_latecomer_park);
        if (sleeper)
            CHECK_EQUAL(finish_waiter(sleeper), 0);
        if (!latecomer)
            break;
        CHECK_EQUAL(finish_waiter(latecomer), 0);
        check_idle(lock);
    }
    CHECK(latecomers_parked > 2 && latecomers_parked < chosen_step);
}

TEST(thread_that_parks_at_any_instruction_of_unlock_is_woken)
{
    turn_rescue_off();
    park_at_each_step_of_unlock(SUBJECT_PRIVATE, IN_THREAD, false);
    park_at_each_step_of_unlock(SUBJECT_SHARED, IN_THREAD, false);
}

TEST(thread_that_parks_at_any_instruction_of_a_waking_unlock_is_woken)
{
    turn_rescue_off();
    park_at_each_step_of_unlock(SUBJECT_PRIVATE, IN_THREAD, true);
}

TEST(process_that_parks_at_any_instruction_of_unlock_is_woken)
{
    turn_rescue_off();
    park_at_each_step_of_unlock(SUBJECT_SHARED, IN_PROCESS, false);
}

/* ---- The next owner may unmap the lock the moment that it is free ---- */

static bool revoked;

static void revoke_once_free(const void *instruction)
{
    (void)instruction;
    if (!revoked && SUBJECT(trylock)(lock) == 0) {
        CHECK_EQUAL(mprotect((void *)lock, sizeof *lock, PROT_NONE), 0);
        revoked = true;
    }
}

static void check_untouched_after_release(int sharing, bool marked)
{
    lock = new_held_lock(sharing);
    if (marked)
        kill_process(park_waiter(lock, IN_PROCESS)->process);
    revoked = false;
    unlock_stepwise(revoke_once_free);
    CHECK(revoked);
}

TEST(unlock_touches_nothing_after_the_release)
{
    check_untouched_after_release(SUBJECT_PRIVATE, false);
    check_untouched_after_release(SUBJECT_SHARED, false);
    check_untouched_after_release(SUBJECT_PRIVATE, true);
    check_untouched_after_release(SUBJECT_SHARED, true);
    set("SPINPARK_FAIR_AFTER", "0");
    check_untouched_after_release(SUBJECT_PRIVATE, true);
    check_untouched_after_release(SUBJECT_SHARED, true);
    set("SPINPARK_STUCK_AFTER", "1000s");
    check_untouched_after_release(SUBJECT_PRIVATE, false);
}

/* ---- A signal handler may need the slow path while its thread is anywhere in the library ---- */

static subject_t *inner_lock;
static int inner_requests;

/* The inner lock stays held between requests, so that the handler has to wait each time. */
static void *serve_handler(void *unused)
{
    for (int served = 0;; served++) {
        AWAIT(PEEK(inner_requests) != served);
        if (PEEK(inner_requests) < 0)
            return unused;
        sleep_ns(US(20));
        release(inner_lock);
    }
}

/* Interrupting every pass of a loop that retries on interference would never let it end. */
static bool is_first_visit(const void *instruction)
{
    static bool visited[1 << 20];
    bool *entry = &visited[(uintptr_t)instruction % COUNT_OF(visited)];
    return !*entry && (*entry = true);
}

static void wait_for_inner_lock(const void *instruction)
{
    static bool outer_is_released;

    if (is_first_visit(instruction)) {
        POST(inner_requests, inner_requests + 1);
        take(inner_lock);
    }
    /* By now the interrupted thread has been through the whole slow path, parking included. */
    if (!outer_is_released && stepped_cost().system_calls >= 2) {
        outer_is_released = true;
        release(lock);
    }
}

TEST(handler_waits_for_another_lock_at_any_instruction_of_lock_and_unlock)
{
    lock = new_held_lock(SUBJECT_PRIVATE);
    inner_lock = new_held_lock(SUBJECT_PRIVATE);
    set("SPINPARK_SPIN_MAX", "1us");
    set("SPINPARK_RESCUE_AFTER", "1ms");
    const pthread_t server = start_thread(serve_handler, NULL);

    start_stepping(wait_for_inner_lock);
    take(lock);
    release(lock);
    const int steps = stop_stepping();

    POST(inner_requests, -1);
    join_thread(server);
    CHECK(steps > 100);
    CHECK(counters().parks > 10);
    check_idle(lock);
}
