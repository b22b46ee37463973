#include "snapshot.h"

#include "profile/format/shared.h"
#include "profile/format/sort.h"
#include "profile/record/sites.h"
#include "profile/record/store.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Returns false if the site is unused or changes hands, or if its lock is only being watched. */
static bool read_site(struct reading *reading, const struct site *site)
{
    const uintptr_t owner = OBSERVE(site->entry.key.owner);
    const struct lock *lock = (const void *)owner;

    if (owner < FIRST_OWNER || LOAD(lock->kind) >= KIND_LIBC_SPINLOCK)
        return false;
    *reading = (struct reading){.state = LOAD(lock->state), .locks = LOAD(lock->count)};
    reading->lock.address = LOAD(lock->address);
    reading->lock.module = OBSERVE(lock->module);
    reading->identity = reading->state == LOCK_LIVE ? reading->lock.address : owner;
    reading->site.address = call_site_of(site);
    reading->site.module = LOAD(site->module);
    spk_copy_name(reading->name, lock->name);
    spk_site_sum(&reading->figures, site);
    return OBSERVE(site->entry.key.owner) == owner && reading->state != LOCK_UNUSED;
}

static bool same_row(const struct reading *a, const struct reading *b)
{
    return a->identity == b->identity;
}

static bool by_row_and_site(const void *first, const void *second)
{
    const struct reading *a = first;
    const struct reading *b = second;
    return same_row(a, b) ? a->site.address < b->site.address : a->identity < b->identity;
}

static bool worse(const struct figures *a, const struct figures *b)
{
    return a->total_wait != b->total_wait ? a->total_wait > b->total_wait
                                          : waits_in(a) > waits_in(b);
}

static bool worse_site(const void *a, const void *b)
{
    return worse(&((const struct reading *)a)->figures, &((const struct reading *)b)->figures);
}

static bool worse_row(const void *a, const void *b)
{
    return worse(&((const struct row *)a)->figures, &((const struct row *)b)->figures);
}

/* Makes a row of readings sorted by site, reusing their array. Returns whether it has waits. */
static bool fill_row(struct row *row, void **readings, size_t count)
{
    struct reading *last = NULL;

    *row = (struct row){.name = "", .sites = readings};
    for (size_t i = 0; i < count; i++) {
        struct reading *reading = readings[i];
        if (!row->name[0])
            row->name = reading->name;
        if (waits_in(&reading->figures) == 0)
            continue;
        spk_figures_add(&row->figures, &reading->figures);
        if (last && last->site.address == reading->site.address)
            spk_figures_add(&last->figures, &reading->figures);
        else
            row->sites[row->site_count++] = last = reading;
    }
    if (!last)
        return false;
    sort(row->sites, row->site_count, worse_site);
    row->lock = row->sites[0];
    if (row->lock->figures.budget)
        row->figures.budget = row->lock->figures.budget;
    return true;
}

static void make_rows(struct snapshot *snapshot, struct row *rows, void **readings, size_t count)
{
    sort(readings, count, by_row_and_site);
    for (size_t first = 0, end = 0; first < count; first = end) {
        struct row *row = &rows[snapshot->row_count];
        while (end < count && same_row(readings[first], readings[end]))
            end++;
        if (!fill_row(row, readings + first, end - first))
            continue;
        snapshot->rows[snapshot->row_count++] = row;
        spk_figures_add(&snapshot->totals, &row->figures);
        if (row->lock->state == LOCK_UNTRACKED)
            snapshot->untracked_waits += waits_in(&row->figures);
    }
    sort(snapshot->rows, snapshot->row_count, worse_row);
}

static void name_places(const struct snapshot *snapshot, void **places)
{
    size_t count = 0;

    for (size_t i = 0; i < snapshot->row_count; i++) {
        const struct row *row = snapshot->rows[i];
        places[count++] = &row->lock->lock;
        for (size_t j = 0; j < row->site_count; j++) {
            struct place *site = &((struct reading *)row->sites[j])->site;
            /* A return address may belong to the next line, or the next function. */
            site->address -= site->address != 0;
            places[count++] = site;
        }
    }
    spk_symbols_resolve(places, count);
}

int spk_snapshot_take(struct snapshot *snapshot, uint64_t elapsed)
{
    size_t size = 0;
    size_t count = 0;
    const struct site *sites = spk_sites_all(&size);

    memset(snapshot, 0, sizeof *snapshot);
    snapshot->process = getpid();
    snapshot->elapsed = elapsed;

    /* Each entry may need a reading, a row, a pointer to each, and pointers to two places. */
    snapshot->memory_size =
        (size + 1) * (sizeof(struct reading) + sizeof(struct row) + 4 * sizeof(void *));
    snapshot->memory = mmap(NULL, snapshot->memory_size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (snapshot->memory == MAP_FAILED)
        return errno;
    struct reading *readings = snapshot->memory;
    struct row *rows = (void *)(readings + size);
    void **sorted = (void *)(rows + size);
    snapshot->rows = sorted + size;

    spk_figures_add(&snapshot->dropped.figures, &spk_recording->head.dropped_waits);
    snapshot->dropped.names = LOAD(spk_recording->head.dropped_names);
    for (size_t i = 0; i < size; i++)
        count += read_site(&readings[count], &sites[i]);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &readings[i];
    make_rows(snapshot, rows, sorted, count);
    spk_figures_add(&snapshot->totals, &snapshot->dropped.figures);
    name_places(snapshot, snapshot->rows + snapshot->row_count);
    return 0;
}

void spk_snapshot_release(struct snapshot *snapshot)
{
    (void)munmap(snapshot->memory, snapshot->memory_size);
}
