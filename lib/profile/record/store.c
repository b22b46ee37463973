#include "store.h"

#include "join.h"
#include "os/os.h"
#include "profile/format/shared.h"
#include "thread.h"

#include <sys/mman.h>
#include <unistd.h>

/* A slot of the index is 0, or a record below the top bits of its hash. */
#define RECORD_BITS 16
#define MOST_PROBES 64

#define PRICE_STEPS 32 /* from a microsecond to an hour */

struct recording *spk_recording;
bool spk_seeks_holders;
uint32_t spk_process;

static bool is_private;

/* A process counts once, however many programs it executes. */
static void count_process(uint32_t process)
{
    spk_process = process;

    const uint32_t bit = UINT32_C(1) << spk_process % 32;
    uint32_t *bits = &spk_recording->has_joined[spk_process % PID_LIMIT / 32];
    if (!(__atomic_fetch_or(bits, bit, __ATOMIC_RELAXED) & bit))
        ADD(spk_recording->head.processes, 1);
}

static struct recording *use(void *memory)
{
    /* Writing a core file would fill in every page. */
    (void)madvise(memory, sizeof(struct recording), MADV_DONTDUMP);
    return spk_recording = memory;
}

static void *map_private(void)
{
    void *memory = mmap(NULL, sizeof(struct recording), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

bool spk_store_start(void)
{
    void *memory = spk_join_recording();

    is_private = !memory;
    if (!memory && !(memory = map_private()))
        return false;
    spk_seeks_holders = !use(memory)->head.run_began && !is_private;
    count_process((uint32_t)getpid());
    return true;
}

/* Keeps the modules. The old memory stays, for a hook that the fork may have interrupted. */
static void start_afresh(void)
{
    struct recording *old = spk_recording;
    struct recording *fresh = map_private();

    if (!fresh)
        return;
    fresh->head.modules = old->head.modules % MODULE_RECORDS;
    memcpy(fresh->modules, old->modules, (fresh->head.modules + 1) * sizeof *fresh->modules);
    (void)use(fresh);
    (void)madvise(old, sizeof *old, MADV_DONTNEED);
}

void spk_store_after_fork(void)
{
    if (is_private)
        start_afresh();
    count_process(own_thread()); /* its only one */
}

bool spk_store_admits(uint32_t used, uint32_t capacity, uint64_t waiting)
{
    const uint32_t half = capacity / 2;

    if (used < half || used >= capacity)
        return used < half;
    const uint64_t price = MICROSECOND << (used - half) * PRICE_STEPS / half;
    return waiting > (mixed(mixed(0, spk_os_now()), waiting) >> 20) % price;
}

static uint64_t *slot_for(uint64_t hash, unsigned probe)
{
    return &spk_recording->index[((hash >> (64 - INDEX_BITS)) + probe) % (1 << INDEX_BITS)];
}

uint32_t spk_store_find(uint64_t hash, uint32_t capacity)
{
    for (unsigned probe = 0; probe < MOST_PROBES; probe++) {
        const uint64_t slot = OBSERVE(*slot_for(hash, probe));
        if (!slot || (slot ^ hash) >> RECORD_BITS == 0)
            return (uint32_t)slot % (1 << RECORD_BITS) % capacity;
    }
    return 0;
}

void spk_store_list(uint64_t hash, uint32_t record)
{
    const uint64_t listed = hash >> RECORD_BITS << RECORD_BITS | record;

    for (unsigned probe = 0; probe < MOST_PROBES; probe++)
        if (CLAIM(*slot_for(hash, probe), 0, listed)) /* pairs with spk_store_find() */
            return;
}
