#include "snapshot.h"

#include "base/arithmetic.h"
#include "base/text.h"
#include "sort.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Readings with the same identity make one row. */
struct identity {
    unsigned kind;
    uint64_t number;
};

static struct identity identity_of(const struct reading *reading)
{
    if (reading->state == LOCK_LIVE)
        return (struct identity){0, reading->lock.address};
    if (reading->locks == 1)
        return (struct identity){1, reading->destruction};
    return (struct identity){reading->state == LOCK_DESTROYED ? 2 : 3, reading->site.address};
}

static bool same_row(const struct reading *a, const struct reading *b)
{
    return identity_of(a).kind == identity_of(b).kind &&
           identity_of(a).number == identity_of(b).number;
}

static bool by_row_and_site(const void *first, const void *second)
{
    const struct reading *a = first;
    const struct reading *b = second;

    if (same_row(a, b))
        return a->site.address < b->site.address;
    if (identity_of(a).kind != identity_of(b).kind)
        return identity_of(a).kind < identity_of(b).kind;
    return identity_of(a).number < identity_of(b).number;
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

static void merge_twin(struct reading *kept, const struct reading *twin)
{
    spk_figures_add(&kept->figures, &twin->figures);
    if (kept->locks > 1)
        kept->locks += twin->locks;
    if (kept->lock.address != twin->lock.address)
        kept->lock.address = 0;
    if (strcmp(kept->name, twin->name) != 0)
        kept->name[0] = '\0';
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
            merge_twin(last, reading);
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

static void name_program(struct snapshot *snapshot)
{
    if (readlink("/proc/self/exe", snapshot->program, sizeof snapshot->program - 1) <= 0) {
        struct text text = spk_text_in(snapshot->program, sizeof snapshot->program);
        spk_text_add(&text, "%s", program_invocation_name);
    }
}

int spk_snapshot_take(struct snapshot *snapshot, uint64_t elapsed)
{
    const size_t size = spk_registry_size();

    memset(snapshot, 0, sizeof *snapshot);
    snapshot->process = getpid();
    snapshot->elapsed = elapsed;
    name_program(snapshot);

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

    const size_t count = spk_registry_read(readings, size, &snapshot->dropped);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &readings[i];
    make_rows(snapshot, rows, sorted, count);
    spk_figures_add(&snapshot->totals, &snapshot->dropped.figures);
    name_places(snapshot, snapshot->rows + size);
    return 0;
}

void spk_snapshot_release(struct snapshot *snapshot)
{
    (void)munmap(snapshot->memory, snapshot->memory_size);
}

const char *spk_snapshot_path_of(const struct snapshot *snapshot, const struct module *module)
{
    return module->path[0] ? module->path : snapshot->program;
}

uint64_t spk_percentile(const struct figures *figures, unsigned hundredths)
{
    uint64_t below = 0;

    for (unsigned bucket = 0; bucket < BUCKETS - 1; bucket++) {
        below += figures->histogram[bucket];
        if (below * 100 >= waits_in(figures) * hundredths)
            return min_u64(bucket_bound(bucket), figures->worst_wait);
    }
    return figures->worst_wait;
}
