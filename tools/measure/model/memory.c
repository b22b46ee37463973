/*
 * A line is held by one core, which may write it, or by several, which may only read it. Any other
 * access is a miss. A line serves its misses one at a time in order of arrival, so a crowd of
 * readers delays a writer.
 *
 * The model keeps each line's contents itself, copied from real memory on first use. That is how
 * every process gets its own copy of the library's static data.
 */
#include "memory.h"

#include "base/arithmetic.h"
#include "check.h"
#include "machine.h"
#include "scheduler.h"
#include "seams.h"

#include <string.h>
#include <sys/mman.h>

#define SHARED_AT  ((uintptr_t)1 << 35)
#define TABLE_BITS 16

struct line {
    uint64_t contents[LINE_SIZE / 8];
    uint64_t key;
    uint64_t holders;      /* a bit for each core... */
    uint64_t next_holders; /* ...and the same once the waiting misses are served */
    uint64_t free_at;
    uint64_t pollers[MOST_CPUS / 64];
    const struct thread *first_user;
    bool has_several_users;
    bool was_written;
};

uint64_t line_transfers;

static bool threads_are_processes;

void memory_separate_threads(void)
{
    threads_are_processes = true;
}

volatile uint32_t *shared_line(enum shared_line index)
{
    static char *lines;
    if (!lines)
        lines = mmap((void *)SHARED_AT, (size_t)SHARED_LINES * LINE_SIZE, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK((uintptr_t)lines == SHARED_AT);
    return (volatile uint32_t *)(lines + (size_t)index * LINE_SIZE);
}

static struct line *line_of(const volatile void *cell)
{
    static struct line *table[1 << TABLE_BITS];
    static unsigned used;

    const uintptr_t start = (uintptr_t)cell / LINE_SIZE * LINE_SIZE;
    const bool shared = !threads_are_processes || (start - SHARED_AT) / LINE_SIZE < SHARED_LINES;
    const uint64_t key = start * MOST_THREADS + (shared ? 0 : self->id);

    uint32_t slot = hash_bits(key, TABLE_BITS);
    for (; table[slot]; slot = (slot + 1) % (1 << TABLE_BITS))
        if (table[slot]->key == key)
            return table[slot];

    struct line *line = calloc(1, sizeof *line);
    CHECK(line && ++used < 1 << TABLE_BITS);
    memcpy(line->contents, (const void *)start, LINE_SIZE);
    line->key = key;
    line->first_user = self;
    return table[slot] = line;
}

static void *copy_in(struct line *line, const volatile void *cell)
{
    return (char *)line->contents + (uintptr_t)cell % LINE_SIZE;
}

static uint64_t cores_of_my_socket(void)
{
    const unsigned width = the_machine()->cores / the_machine()->sockets;
    return UINT64_MAX >> (64 - width) << (self->core / width * width);
}

/* A reader is served by the nearest holder; a writer waits for the farthest. */
static uint64_t latency(uint64_t others, bool writing)
{
    const uint64_t near = cores_of_my_socket();
    const bool far = writing ? (others & ~near) != 0 : others && !(others & near);
    return far ? the_machine()->remote : the_machine()->local;
}

/* The line changes hands halfway through the miss, which is when this returns. */
static void miss(struct line *line, uint64_t mine, bool writing)
{
    const uint64_t before = line->next_holders;
    const uint64_t after = writing ? mine : before | mine;
    const bool clean = !writing && (before & (before - 1));
    const uint64_t start = max_u64(self->now, line->free_at);
    /* Nothing moves if another thread of this core has asked already. */
    const uint64_t takes = after == before ? 0 : latency(before & ~mine, writing);
    const uint64_t occupies = clean ? takes / CLEAN_READS_AT_ONCE : takes;

    line_transfers += (before & ~mine) && after != before;
    line->next_holders = after;
    line->free_at = start + occupies;
    stall_until(start + occupies / 2);
    line->holders = writing ? mine : line->holders | mine;
    self->now = start + takes;
}

/* The caller may use the result until it next lets time pass. */
static void *reach(const volatile void *cell, bool writing)
{
    struct line *line = line_of(cell);
    const uint64_t mine = UINT64_C(1) << self->core;

    line->has_several_users |= line->first_user != self;
    line->was_written |= writing;
    if (line->has_several_users && line->was_written)
        catch_up();
    if (writing ? line->holders != mine : !(line->holders & mine))
        miss(line, mine, writing);

    for (unsigned i = 0; writing && i < MOST_CPUS / 64; i++)
        for (; line->pollers[i]; line->pollers[i] &= line->pollers[i] - 1)
            rouse(thread_on(i * 64 + (unsigned)__builtin_ctzll(line->pollers[i])));
    return copy_in(line, cell);
}

void memory_poll(const volatile uint32_t *cell, uint32_t value, uint64_t longest)
{
    struct line *line = line_of(cell);
    const uint64_t bit = UINT64_C(1) << self->cpu % 64;

    catch_up();
    if (!(line->holders >> self->core & 1) || seam_peek(copy_in(line, cell), 4) != value)
        return;
    line->pollers[self->cpu / 64] |= bit;
    stall_until(max_u64(self->now, min_u64(self->now + longest, self->slice_end)));
    line->pollers[self->cpu / 64] &= ~bit;
}

/* ---- The hooks. Before the run, while the library starts, they work on real memory. ---- */

uint64_t seam_load(const volatile void *cell, size_t size)
{
    return seam_peek(self ? reach(cell, false) : cell, size);
}

void seam_store(volatile void *cell, size_t size, uint64_t value, enum seam_order order)
{
    (void)order;
    if (!self) {
        seam_poke(cell, size, value);
        return;
    }
    const uint64_t before = self->now;
    seam_poke(reach(cell, true), size, value);
    self->overlap += self->now - before;
}

uint64_t seam_update(volatile void *cell, size_t size, const struct seam_change *change)
{
    volatile void *copy = self ? reach(cell, true) : cell;
    const uint64_t old = seam_peek(copy, size);
    seam_poke(copy, size, seam_changed(old, change));
    seam_fence();
    return old;
}

/* It needs the line as an atomic does, but is no fence. Its race is the schedule explorer's job. */
uint64_t seam_update_unlocked(volatile void *cell, size_t size, const struct seam_change *change)
{
    volatile void *copy = reach(cell, true);
    const uint64_t old = seam_peek(copy, size);
    seam_poke(copy, size, seam_changed(old, change));
    return old;
}

/* Charged in full, since the lock only prefetches what it needs at once. */
void seam_prefetch_for_write(const volatile void *cell)
{
    reach(cell, true);
}

void seam_fence(void)
{
    if (self) {
        self->overlap = 0;
        compute(the_machine()->atomic);
    }
}

void seam_relax(void)
{
    compute(the_machine()->relax);
}
