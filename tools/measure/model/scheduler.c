#include "scheduler.h"

#include "base/arithmetic.h"
#include "check.h"
#include "machine.h"

#include <sys/mman.h>

/* The library hashes stack addresses, so they are the same in every run. */
#define STACKS_AT  ((uintptr_t)1 << 36)
#define STACK_SIZE ((size_t)64 * 1024)

struct thread *self;

static struct thread threads[MOST_THREADS];
static unsigned thread_count;
static void (*thread_body)(void);
static struct fiber caller;
static uint64_t end_of_run;

/* ---- The event queue: a heap of all threads, by when each next acts ---- */

static struct event {
    uint64_t time;
    struct thread *thread;
} events[MOST_THREADS];

static void put_event(unsigned place, struct event event)
{
    events[place] = event;
    event.thread->place = place;
}

static void schedule(struct thread *thread, uint64_t time)
{
    unsigned place = thread->place;
    for (; place > 0 && events[(place - 1) / 2].time > time; place = (place - 1) / 2)
        put_event(place, events[(place - 1) / 2]);
    for (unsigned child; (child = 2 * place + 1) < thread_count; place = child) {
        child += child + 1 < thread_count && events[child + 1].time < events[child].time;
        if (events[child].time >= time)
            break;
        put_event(place, events[child]);
    }
    put_event(place, (struct event){time, thread});
}

void stall_until(uint64_t deadline)
{
    struct thread *me = self;
    schedule(me, deadline);
    if (events[0].time >= end_of_run)
        fiber_switch(&me->fiber, &caller);
    self = events[0].thread;
    self->now = events[0].time;
    if (self != me)
        fiber_switch(&me->fiber, &self->fiber);
}

void catch_up(void)
{
    stall_until(self->now);
}

void rouse(struct thread *thread)
{
    schedule(thread, min_u64(events[thread->place].time, max_u64(self->now, thread->now)));
}

/* ---- CPUs. CPU n is on core n modulo the number of cores. ---- */

static const struct machine *machine;
static struct thread *running[MOST_CPUS];
static unsigned core_load[MOST_CORES];

/* Threads without a CPU. Those that slept go first, as with a fair scheduler. */
static struct queue {
    struct thread *first, *last;
} woken, preempted;

static void wait_in(struct queue *queue)
{
    self->next_ready = NULL;
    *(queue->first ? &queue->last->next_ready : &queue->first) = self;
    queue->last = self;
    stall_until(NEVER);
}

static void occupy(struct thread *thread, unsigned cpu, uint64_t from)
{
    running[cpu] = thread;
    thread->cpu = cpu;
    thread->core = cpu % machine->cores;
    core_load[thread->core]++;
    thread->running_since = from;
    thread->slice_end = from + TIME_SLICE / 2 + random_below(TIME_SLICE);
    schedule(thread, from);
}

static void leave_cpu(void)
{
    struct queue *queue = woken.first ? &woken : &preempted;
    struct thread *next = queue->first;

    running[self->cpu] = NULL;
    core_load[self->core]--;
    if (next) {
        queue->first = next->next_ready;
        occupy(next, self->cpu, self->now + SWITCH_COST);
    }
}

/* Prefers the emptiest core, and then the CPU nearest the last one. */
static void find_cpu(void)
{
    const unsigned cpus = machine->cores * machine->ways;
    unsigned best = cpus;
    unsigned least_load = machine->ways;

    for (unsigned i = 0; i < cpus && least_load > 0; i++) {
        const unsigned cpu = (self->cpu + i) % cpus;
        if (!running[cpu] && core_load[cpu % machine->cores] < least_load) {
            best = cpu;
            least_load = core_load[cpu % machine->cores];
        }
    }
    if (best < cpus) {
        occupy(self, best, self->now + machine->wake);
        stall_until(self->running_since);
    } else {
        struct thread *victim = running[self->cpu];
        victim->slice_end = min_u64(victim->slice_end, victim->running_since + LEAST_SLICE);
        wait_in(&woken);
    }
}

void sleep_until(uint64_t deadline)
{
    leave_cpu();
    self->asleep = true;
    stall_until(max_u64(deadline, self->now));
    self->asleep = false;
    find_cpu();
}

void yield_cpu(void)
{
    if (woken.first || preempted.first) {
        leave_cpu();
        wait_in(&preempted);
    }
}

static void end_slice(void)
{
    catch_up();
    self->slice_end = self->now + TIME_SLICE;
    yield_cpu();
}

void compute(uint64_t nanoseconds)
{
    /* In 256ths, by the threads on the core: each doubling of them gets a quarter more done. */
    static const unsigned slowdown[] = {0, 256, 410, 539, 655};
    uint64_t left = (nanoseconds * slowdown[core_load[self->core]] + 128) / 256;

    while (self->now + left >= self->slice_end) {
        const uint64_t part = max_u64(self->slice_end, self->now) - self->now;
        left -= part;
        self->now += part;
        end_slice();
    }
    self->now += left;
}

struct thread *thread_on(unsigned cpu)
{
    return running[cpu];
}

/* ---- Running ---- */

uint64_t random_below(uint64_t limit)
{
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (state >> 32) * limit >> 32;
}

static void start_thread(void)
{
    find_cpu();
    thread_body();
}

void scheduler_run(unsigned count, void (*body)(void), uint64_t end)
{
    char *stacks = mmap((void *)STACKS_AT, count * STACK_SIZE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK((uintptr_t)stacks == STACKS_AT);

    machine = the_machine();
    thread_count = count;
    thread_body = body;
    end_of_run = end;
    for (unsigned i = 0; i < count; i++) {
        threads[i].id = i;
        threads[i].cpu = i % (machine->cores * machine->ways);
        /* Staggered tops keep the stacks from evicting each other in the real cache. */
        fiber_prepare(&threads[i].fiber, stacks + i * STACK_SIZE, STACK_SIZE - (size_t)i % 16 * 832,
                      start_thread);
        /* Arriving all at once would open every run with a stampede. */
        put_event(i, (struct event){i * (10 * MICROSECOND), &threads[i]});
    }
    self = &threads[0];
    fiber_switch(&caller, &self->fiber);
    self = NULL;
}
