#include "sites.h"

#include "profile/format/shared.h"
#include "store.h"

#include <sched.h>
#include <unistd.h>

#define ENTRIES      16384
#define LIVE_ENTRIES (ENTRIES - 1024) /* the rest are kept for groups */
#define ALL_LANES    8192
#define MOST_LANES   64  /* for one site; further CPUs share them */
#define BUSY_AFTER   256 /* waits */

static struct index sites;
static struct site pool[ENTRIES];
static struct site no_room;
static uint32_t lanes_per_site = 1; /* a power of two */
static uint32_t lanes_taken;

bool spk_sites_start(void)
{
    const long cpus = sysconf(_SC_NPROCESSORS_CONF);
    while ((long)lanes_per_site < cpus && lanes_per_site < MOST_LANES)
        lanes_per_site *= 2;
    return spk_index_start(&sites, pool, sizeof *pool);
}

void spk_sites_after_fork(void)
{
    for (struct site *site = pool; site < pool + sites.used; site++) {
        site->record = site->lanes = 0;
        spk_index_vacate(&site->entry);
    }
    lanes_taken = 0;
}

const struct site *spk_sites_all(size_t *count)
{
    *count = LOAD(sites.used);
    return pool;
}

/* ---- Records ---- */

static void begin_records(const struct site *site, uint32_t first, uint32_t count)
{
    const uintptr_t call = call_site_of(site) - 1; /* a return address may be in the next line */

    for (uint32_t i = first; first && i < first + count; i++) {
        struct site_record *record = &spk_recording->sites[i];
        spk_figures_clear(&record->figures);
        STORE(record->address, call);
        STORE(record->place, place_in(site->module, call));
        STORE(record->lock, site->lock->record);
    }
}

static void end_records(uint32_t first, uint32_t count)
{
    for (uint32_t i = first; first && i < first + count; i++)
        STORE(spk_recording->sites[i].lock, 0);
}

void spk_site_sum(struct figures *sum, const struct site *site)
{
    const uint32_t lanes = OBSERVE(site->lanes);

    spk_figures_add(sum, &spk_recording->sites[LOAD(site->record)].figures);
    for (uint32_t i = 0; lanes && i < lanes_per_site; i++)
        spk_figures_add(sum, &spk_recording->sites[lanes + i].figures);
}

/* ---- Finding ---- */

/* An entry keeps its records when it is vacated. `module` may be NULL while the site is in use. */
static struct site *add(struct lock *lock, struct key key, const struct module *module)
{
    const size_t limit = LOAD(lock->state) == LOCK_LIVE ? LIVE_ENTRIES : ENTRIES;
    struct site *site = spk_index_claim(&sites, key, limit);

    if (!site)
        return NULL;
    if (!site->record)
        STORE(site->record, TAKE_RECORDS(sites, 1));
    if (!site->record) {
        spk_index_vacate(&site->entry);
        return NULL;
    }
    STORE(site->entry.key.detail, key.detail);
    STORE(site->lock, lock);
    STORE(site->module, module ? module : spk_module_note(key.detail));
    site->has_sample = false;
    begin_records(site, site->record, 1);
    begin_records(site, site->lanes, lanes_per_site);
    do
        site->next = LOAD(lock->sites);
    while (!CLAIM(lock->sites, site->next, site));
    spk_index_publish(&site->entry, key);
    return site;
}

static struct site *find_or_add(struct lock *lock, uintptr_t call_site, const struct module *module)
{
    const struct key key = {(uintptr_t)lock, call_site};

    if (!lock)
        return NULL;
    struct site *site = spk_index_find(&sites, key);
    return LIKELY(site) ? site : add(lock, key, module);
}

struct site *spk_site_for(uintptr_t lock, enum lock_kind kind, uintptr_t call_site)
{
    struct site *site = find_or_add(spk_lock_awaited(lock, kind), call_site, NULL);

    if (UNLIKELY(!site))
        site = find_or_add(spk_lock_group_untracked(kind, call_site), call_site, NULL);
    return site ? site : &no_room;
}

/* ---- Counting ---- */

static struct figures *shared_figures(const struct site *site)
{
    return site && site->lock ? &spk_recording->sites[site->record].figures
                              : &spk_recording->head.dropped_waits;
}

/* Whether whoever has acquired the lock is the only one who can count at this site. */
static bool is_guarded(const struct site *site)
{
    const struct lock *lock = site->lock;
    return lock && LOAD(lock->state) == LOCK_LIVE && LOAD(lock->kind) != KIND_SPINPARK_RWLOCK &&
           LOAD(lock->kind) != KIND_REPLACED_RWLOCK && LOAD(lock->kind) != KIND_LIBC_RWLOCK;
}

static void add_lanes(struct site *site)
{
    if (LOAD(lanes_taken) >= ALL_LANES)
        return;
    ADD(lanes_taken, lanes_per_site);

    const uint32_t lanes = TAKE_RECORDS(sites, lanes_per_site);
    begin_records(site, lanes, lanes_per_site);
    PUBLISH(site->lanes, lanes); /* pairs with spk_site_sum() */
}

void spk_site_count(struct site *site, const struct wait *wait)
{
    const bool is_alone = wait->acquired && is_guarded(site);
    const uint32_t lanes = LOAD(site->lanes);

    if (LIKELY(is_alone && lanes)) {
        const uint32_t lane = lanes + ((uint32_t)sched_getcpu() & (lanes_per_site - 1));
        spk_figures_count_alone(&spk_recording->sites[lane].figures, wait);
        return;
    }
    struct figures *figures = shared_figures(site);
    spk_figures_count(figures, wait);
    if (is_alone && LOAD(figures->contended) >= BUSY_AFTER)
        add_lanes(site);
}

void spk_sites_move(struct lock *lock, struct lock *group)
{
    for (struct site *site = OBSERVE(lock->sites), *next; site; site = next) {
        struct figures figures = {0};

        next = site->next;
        spk_site_sum(&figures, site);
        end_records(site->record, 1);
        end_records(site->lanes, lanes_per_site);
        const uintptr_t call_site = call_site_of(site);
        const struct module *module = site->module;
        spk_index_vacate(&site->entry);
        if (waits_in(&figures) > 0)
            spk_figures_add(shared_figures(find_or_add(group, call_site, module)), &figures);
    }
}
