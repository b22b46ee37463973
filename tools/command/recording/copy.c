#include "copy.h"

#include "../common.h"
#include "os/os.h"
#include "profile/format/copy.h"

#include <sys/mman.h>

/* Mapped, because it is aligned, large and mostly never touched. */
struct recording *new_recording(void)
{
    void *memory = mmap(NULL, sizeof(struct recording), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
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

    spk_copy_recording(copy, shared, spk_os_now());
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

static void subtract_sample(struct sample_record *later, const struct sample_record *earlier)
{
    reduce(&later->count, earlier->count);
    reduce(&later->wait, earlier->wait);
    reduce(&later->holds.brief_wait, earlier->holds.brief_wait);
    reduce(&later->holds.long_wait, earlier->holds.long_wait);
    reduce(&later->holds.lengths, earlier->holds.lengths);
    for (int i = 0; i < ACTIVITIES; i++)
        later->holds.looks[i] -= (uint32_t)min_u64(later->holds.looks[i], earlier->holds.looks[i]);
}

void subtract_recording(struct recording *later, const struct recording *earlier)
{
    later->head.stretch_began = earlier->head.copied_at;
    subtract_figures(&later->head.dropped_waits, &earlier->head.dropped_waits);
    for (uint32_t i = 1; i <= later->head.sites; i++)
        subtract_figures(&later->sites[i].figures, &earlier->sites[i].figures);
    for (uint32_t i = 1; i <= later->head.samples; i++)
        subtract_sample(&later->samples[i], &earlier->samples[i]);
    for (size_t i = 0; i < WAIT_RECORDS; i++)
        if (earlier->sightings[i].has_vanished && earlier->waits[i].began == later->waits[i].began)
            later->waits[i].lock = 0;
}
