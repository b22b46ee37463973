#include "store.h"

#include "join.h"
#include "profile/format/shared.h"

#include <sys/mman.h>
#include <unistd.h>

struct recording *spk_recording;
bool spk_is_read_outside;
uint32_t spk_process;

/* A process counts once, however many programs it executes. */
static void count_process(void)
{
    spk_process = (uint32_t)getpid();

    const uint32_t bit = UINT32_C(1) << spk_process % 32;
    uint32_t *bits = &spk_recording->has_joined[spk_process % PID_LIMIT / 32];
    if (!(__atomic_fetch_or(bits, bit, __ATOMIC_RELAXED) & bit))
        ADD(spk_recording->head.processes, 1);
}

bool spk_store_start(void)
{
    void *memory = spk_join_recording();

    spk_is_read_outside = memory != NULL;
    if (!memory)
        memory = mmap(NULL, sizeof(struct recording), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    /* Writing a core file would fill in every page. */
    (void)madvise(memory, sizeof(struct recording), MADV_DONTDUMP);
    spk_recording = memory;
    count_process();
    return true;
}

void spk_store_after_fork(void)
{
    struct recording_head *head = &spk_recording->head;

    if (!spk_is_read_outside) {
        head->locks = head->sites = 0;
        spk_figures_clear(&head->dropped_waits);
    }
    count_process();
}

uint32_t spk_store_take(uint32_t *given_out, uint32_t capacity, uint32_t count)
{
    for (uint32_t before; (before = LOAD(*given_out)) < capacity - count;)
        if (CLAIM(*given_out, before, before + count))
            return before + 1;
    return 0;
}
