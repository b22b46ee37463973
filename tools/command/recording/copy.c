#include "copy.h"

#include "../common.h"

#include <sys/mman.h>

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

/* Mapped, because it is aligned, large and mostly never touched. */
struct recording *new_recording(void)
{
    void *memory = mmap(NULL, sizeof(struct recording), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        fail("out of memory");
    return memory;
}

void free_recording(struct recording *copy)
{
    (void)munmap(copy, sizeof *copy);
}

struct recording *copy_recording(const struct recording *shared)
{
    struct recording *copy = new_recording();

    copy->head = shared->head;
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
    return copy;
}

static void reduce(uint64_t *figure, uint64_t by)
{
    *figure -= min_u64(*figure, by);
}

static void subtract_figures(struct figures *later, const struct figures *earlier)
{
    uint64_t bound = 0;

    reduce(&later->contended, earlier->contended);
    reduce(&later->parked_wins, earlier->parked_wins);
    reduce(&later->timeouts, earlier->timeouts);
    reduce(&later->parks, earlier->parks);
    reduce(&later->total_wait, earlier->total_wait);
    for (unsigned i = 0; i < BUCKETS; i++) {
        reduce(&later->histogram[i], earlier->histogram[i]);
        bound = later->histogram[i] ? spk_bucket_bound(later, i) : bound;
    }
    /* The worst wait may be older, and then only its bucket tells of the worst since. */
    later->worst_wait = min_u64(min_u64(later->worst_wait, bound), later->total_wait);
}

/* A record may have passed to another lock meanwhile, and then it started from nothing. */
static bool is_same_lock(const struct recording *later, const struct recording *earlier,
                         uint64_t lock)
{
    const struct lock_record *now = &later->locks[lock];
    const struct lock_record *then = &earlier->locks[lock];
    return now->state == then->state && (now->state != LOCK_LIVE || now->address == then->address);
}

void subtract_recording(struct recording *later, const struct recording *earlier)
{
    subtract_figures(&later->head.dropped_waits, &earlier->head.dropped_waits);
    for (uint32_t i = 1; i <= later->head.sites; i++) {
        struct site_record *now = &later->sites[i];
        const struct site_record *then = &earlier->sites[i];
        if (now->lock == then->lock && now->address == then->address &&
            is_same_lock(later, earlier, now->lock))
            subtract_figures(&now->figures, &then->figures);
    }
    for (uint32_t i = 1; i <= later->head.samples; i++) {
        struct sample_record *now = &later->samples[i];
        const struct sample_record *then = &earlier->samples[i];
        if (now->lock == then->lock && now->stack == then->stack &&
            is_same_lock(later, earlier, now->lock)) {
            reduce(&now->count, then->count);
            reduce(&now->wait, then->wait);
        }
    }
}
