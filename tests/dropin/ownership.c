/* Programs that are loose about who unlocks, where a lock lies, and how long its memory lasts. */
#include "cases.h"
#include "crowd.h"
#include "full_speed.h"

static void *unlock_in_thread(void *lock)
{
    release(lock);
    return NULL;
}

TEST(unlock_from_another_thread_wakes_a_sleeper)
{
    subject_t *lock = new_held_lock(SUBJECT_PRIVATE);

    turn_rescue_off();
    struct waiter *waiter = park_waiter(lock, IN_THREAD);
    let_sleep_deepen();
    join_thread(start_thread(unlock_in_thread, (void *)lock));
    CHECK_EQUAL(finish_waiter(waiter), 0);
}

static void check_unlocking_twice(int sharing)
{
    subject_t *lock = new_lock(sharing);
    release(lock);
    check_full_speed(lock);
    take(lock);
    const struct sleepers sleepers = park_sleepers(lock, IN_THREAD);
    release(lock);
    release(lock);
    finish_sleepers(sleepers);
    check_full_speed(lock);
}

TEST(unlocking_twice_succeeds_and_strands_nobody)
{
    turn_rescue_off();
    check_unlocking_twice(SUBJECT_PRIVATE);
    check_unlocking_twice(SUBJECT_SHARED);
    set("SPINPARK_FAIR_AFTER", "0");
    check_unlocking_twice(SUBJECT_PRIVATE);
    check_unlocking_twice(SUBJECT_SHARED);
}

static int lock_twice(subject_t *lock)
{
    take(lock);
    return SUBJECT(lock)(lock);
}

TEST(locking_a_held_lock_again_blocks_without_burning_cpu)
{
    subject_t *lock = new_lock(SUBJECT_PRIVATE);
    struct waiter *waiter = start_waiter_with(lock_twice, lock, IN_THREAD);

    AWAIT(parks_of(waiter) > 0);
    sleep_ns(MS(150));
    hand_over(lock, waiter);
    CHECK(waiter->cpu_time < waiter->waited / 4);
    CHECK((uint64_t)parks_of(waiter) < waiter->waited / MS(15));
}

/* ---- The last user frees the object ---- */

#define USERS 3

struct counted {
    subject_t lock;
    int references;
};

static struct counted *objects[600];
static pthread_barrier_t next_object;

static void *drop_references(void *unused)
{
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        struct counted *object = objects[i];
        pthread_barrier_wait(&next_object);
        take(&object->lock);
        const bool last = --object->references == 0;
        if (!last && i % 3 == 0)
            sleep_ns(US(30));
        release(&object->lock);
        if (!last)
            continue;
        CHECK_EQUAL(SUBJECT(destroy)(&object->lock), 0);
        if (i % 2)
            CHECK_EQUAL(munmap(object, sizeof *object), 0);
        else
            memset((void *)object, 0x5a, sizeof *object);
    }
    return unused;
}

TEST(last_user_unmaps_or_reuses_the_lock_at_once)
{
    pthread_t users[USERS];
    struct counted reused;

    turn_rescue_off();
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        objects[i] = shared_memory(sizeof *objects[i]);
        objects[i]->references = USERS;
        CHECK_EQUAL(SUBJECT(init)(&objects[i]->lock, i % 4 < 2 ? SUBJECT_PRIVATE : SUBJECT_SHARED),
                    0);
    }
    CHECK_EQUAL(pthread_barrier_init(&next_object, NULL, USERS), 0);
    for (int i = 0; i < USERS; i++)
        users[i] = start_thread(drop_references, NULL);
    for (int i = 0; i < USERS; i++)
        join_thread(users[i]);

    memset((void *)&reused, 0x5a, sizeof reused);
    for (size_t i = 0; i < COUNT_OF(objects); i += 2)
        CHECK(memcmp((void *)objects[i], (void *)&reused, sizeof reused) == 0);
    CHECK(counters().contended > 0);
}

TEST(errno_survives_every_path_in_every_park_mode)
{
    static const char *const modes[] = {"kernel", "sleep", "never"};

    /* Waiters and crowds check errno around each call. These timeouts make futex(2) fail. */
    set("SPINPARK_RESCUE_AFTER", "1ms");
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        set("SPINPARK_PARK", modes[i]);
        subject_t *lock = new_held_lock(SUBJECT_PRIVATE);
        CHECK_EQUAL(finish_waiter(start_waiter_with(SUBJECT(trylock), lock, IN_THREAD)), EBUSY);
        struct waiter *waiter = start_waiter(lock, IN_THREAD);
        sleep_ns(MS(5));
        hand_over(lock, waiter);
        finish_crowd(add_members(new_crowd(SUBJECT_PRIVATE), IN_THREAD, 2));
    }
}

TEST(misaligned_lock_in_a_packed_struct_excludes)
{
#if (defined(__x86_64__) || defined(__i386__)) && !SANITIZED
    turn_rescue_off();
    for (int offset = 1; offset < 4; offset++) {
        subject_t *lock = (void *)((char *)shared_memory(16) + offset);
        struct crowd *crowd = new_crowd(SUBJECT_PRIVATE);

        CHECK_EQUAL(SUBJECT(init)(lock, SUBJECT_PRIVATE), 0);
        take(lock);
        for (int i = 0; i < 4; i++)
            add_member(crowd, IN_THREAD, (struct member){.lock = lock});
        sleep_ns(MS(2));
        CHECK_EQUAL(crowd->tally.count, 0);
        release(lock);
        finish_crowd(crowd);
    }
#else
    skip("misaligned atomics need x86 and no sanitizer");
#endif
}
