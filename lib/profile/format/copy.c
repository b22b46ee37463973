#include "copy.h"

/* Returns how many records there are besides record 0, which stays zeroed. */
static uint32_t copy_records(void *to, const void *from, size_t size, size_t capacity,
                             const uint32_t *given_out)
{
    /* Pairs with the recorder's stores: a record is given out before another one names it. */
    const size_t count =
        (size_t)min_u64(__atomic_load_n(given_out, __ATOMIC_ACQUIRE), capacity - 1);

    memcpy((char *)to + size, (const char *)from + size, count * size);
    return (uint32_t)count;
}

#define COPY_RECORDS(kind)                                                                         \
    copy->head.kind = copy_records(copy->kind, shared->kind, sizeof *copy->kind,                   \
                                   sizeof copy->kind / sizeof *copy->kind, &shared->head.kind)

#define TERMINATE(text) ((text)[sizeof(text) - 1] = '\0')

static uint32_t checked(uint64_t index, uint32_t count)
{
    return index <= count ? (uint32_t)index : 0;
}

static place_t checked_place(const struct recording *copy, place_t place)
{
    return place_of(checked(module_at(place), copy->head.modules), offset_at(place));
}

static uint32_t checked_lock(const struct recording *copy, uint64_t index)
{
    const uint32_t lock = checked(index, copy->head.locks);
    return copy->locks[lock].state == LOCK_UNUSED ? 0 : lock;
}

static void check_stack(const struct recording *copy, struct stack_record *stack)
{
    stack->depth = (uint32_t)min_u64(stack->depth, MOST_FRAMES);
    stack->taker = stack->depth > 1 ? checked(stack->taker, TAKER_HAS_LEFT) : TAKER_UNKNOWN;
    for (uint32_t i = 0; i < stack->depth; i++)
        stack->frames[i] = checked_place(copy, stack->frames[i]);
}

static void check_lock(const struct recording *copy, struct lock_record *lock)
{
    if (lock->state >= LOCK_STATES || lock->kind >= KINDS)
        *lock = (struct lock_record){.state = LOCK_UNUSED};
    lock->program = checked(lock->program, copy->head.modules);
    lock->origin = checked(lock->origin, copy->head.stacks);
    lock->place = checked_place(copy, lock->place);
    TERMINATE(lock->name);
}

/* A wait may end, and the next begin, while it is being copied. */
static void copy_wait(struct recording *copy, const struct recording *shared, size_t index)
{
    struct wait_record *wait = &copy->waits[index];
    struct sighting *sighting = &copy->sightings[index];
    const uint64_t began = __atomic_load_n(&shared->waits[index].began, __ATOMIC_ACQUIRE);

    if (!began || began > copy->head.copied_at)
        return;
    *wait = shared->waits[index];
    *sighting = shared->sightings[index];
    __atomic_thread_fence(__ATOMIC_ACQUIRE); /* pairs with the waiter's clearing of `began` */
    const bool is_whole = __atomic_load_n(&shared->waits[index].began, __ATOMIC_RELAXED) == began;

    if (sighting->began != began)
        *sighting = (struct sighting){0};
    wait->began = began;
    if (sighting->retaking_since) {
        wait->began = sighting->began = sighting->retaking_since;
        wait->lock = sighting->retaken_lock;
    }
    wait->lock = is_whole ? checked_lock(copy, wait->lock) : 0;
    wait->depth = (uint8_t)min_u64(wait->depth, FEW_FRAMES);
    for (uint32_t i = 0; i < FEW_FRAMES; i++)
        wait->frames[i] = checked_place(copy, wait->frames[i]);
    sighting->holder_stack = checked(sighting->holder_stack, copy->head.stacks);
    sighting->holder_activity = checked(sighting->holder_activity, ACTIVITIES);
}

void spk_copy_recording(struct recording *copy, const struct recording *shared, uint64_t now)
{
    copy->head = shared->head;
    copy->head.copied_at = now;
    memcpy(copy->launches, shared->launches, sizeof copy->launches);
    COPY_RECORDS(samples);
    COPY_RECORDS(sites);
    COPY_RECORDS(locks);
    COPY_RECORDS(stacks);
    COPY_RECORDS(modules);
    /* So that the compiler reads nothing from the original in place of the copy. */
    __atomic_signal_fence(__ATOMIC_SEQ_CST);

    for (uint32_t i = 0; i < LAUNCH_RECORDS; i++)
        TERMINATE(copy->launches[i].program);
    for (uint32_t i = 1; i <= copy->head.modules; i++)
        TERMINATE(copy->modules[i].path);
    for (uint32_t i = 1; i <= copy->head.stacks; i++)
        check_stack(copy, &copy->stacks[i]);
    for (uint32_t i = 1; i <= copy->head.locks; i++)
        check_lock(copy, &copy->locks[i]);
    for (uint32_t i = 1; i <= copy->head.sites; i++) {
        struct site_record *site = &copy->sites[i];
        site->lock = checked_lock(copy, site->lock);
        site->place = checked_place(copy, site->place);
    }
    for (uint32_t i = 1; i <= copy->head.samples; i++) {
        struct sample_record *sample = &copy->samples[i];
        sample->lock = sample->role < ROLES ? checked_lock(copy, sample->lock) : 0;
        sample->stack = checked(sample->stack, copy->head.stacks);
    }
    for (size_t i = 0; i < WAIT_RECORDS; i++)
        copy_wait(copy, shared, i);
}
