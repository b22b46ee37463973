#include "collect.h"

#include "../common.h"
#include "../render/fields.h"
#include "holders.h"
#include "rows.h"

#include <stdlib.h>

/* What a frame takes in the file besides its texts. */
#define FRAME_BYTES 240

struct collector {
    const struct recording *recording;
    struct namer *namer;
    uint64_t stack_bytes; /* so far */
    uint64_t dropped_stacks;
    json_t *wrappers; /* of the present lock */
};

static void set(json_t *object, const char *field, json_t *value)
{
    if (json_object_set_new(object, field, value) != 0)
        fail("out of memory");
}

/* ---- Figures ---- */

/* Whether a waiter on one of libc's sleeping locks slept cannot be seen from outside. */
static struct figures as_known(struct figures figures, enum lock_kind kind)
{
    if (kind == KIND_LIBC_MUTEX || kind == KIND_LIBC_RWLOCK)
        figures.parked_wins = figures.contended;
    return figures;
}

static void set_counts(json_t *object, const struct figures *figures)
{
    set(object, "contended", new_number(figures->contended));
    set(object, "spin_wins", new_number(spin_wins_in(figures)));
    set(object, "parks", new_number(figures->parks));
    set(object, "timeouts", new_number(figures->timeouts));
    set(object, "total_wait_ns", new_number(figures->total_wait));
    set(object, "worst_wait_ns", new_number(figures->worst_wait));
}

static void set_distribution(json_t *lock, const struct figures *figures)
{
    json_t *histogram = json_array();

    set(lock, "spin_success",
        json_real(share(spin_wins_in(figures), figures->contended, 10000) / 10000.0));
    set(lock, "budget_ns", new_number(figures->budget));
    set(lock, "p50_ns", new_number(spk_percentile(figures, 50)));
    set(lock, "p90_ns", new_number(spk_percentile(figures, 90)));
    set(lock, "p99_ns", new_number(spk_percentile(figures, 99)));
    for (unsigned i = 0; i < BUCKETS; i++)
        if (figures->histogram[i])
            json_array_append_new(histogram, json_pack("{so so}", "below_ns",
                                                       new_number(spk_bucket_bound(figures, i)),
                                                       "waits", new_number(figures->histogram[i])));
    set(lock, "histogram", histogram);
}

static json_t *new_sites(const struct collector *self, const struct row *row, enum lock_kind kind)
{
    json_t *sites = json_array();

    for (const struct call_site *site = row->sites; site < row->sites + row->site_count; site++) {
        const struct figures figures = as_known(site->figures, kind);
        json_t *object = json_object();

        set(object, "function", name_function(self->namer, self->recording, site->place));
        set(object, "address", new_address(site->address));
        json_object_update_new(object, name_place(self->recording, site->place));
        set_counts(object, &figures);
        json_array_append_new(sites, object);
    }
    sort_by(sites, "total_wait_ns");
    return sites;
}

/* ---- Stacks ---- */

/* The worst locks come first, and get their stacks. The report must stay small enough to open. */
static json_t *within_budget(struct collector *self, json_t *stack)
{
    size_t i;
    const json_t *frame;

    json_array_foreach(stack, i, frame)
    {
        /* An escape is at most six times as long as its byte. */
        for (const char *const *field = (const char *const[]){"function", "file", "module", NULL};
             *field; field++)
            for (const char *at = text_in(frame, *field); *at; at++)
                self->stack_bytes += *at < ' ' || *at > '~' || *at == '"' || *at == '\\' ? 6 : 1;
        self->stack_bytes += FRAME_BYTES;
    }
    if (self->stack_bytes > LARGEST_REPORT / 2 && json_array_size(stack) > 0) {
        self->dropped_stacks++;
        json_array_clear(stack);
    }
    return stack;
}

static void add_stack(struct collector *self, json_t *list, const struct blame *blame,
                      uint64_t wait)
{
    json_t *stack = blame->role == ROLE_HOLDER
                        ? name_holder(self->namer, self->recording, blame->stack, self->wrappers)
                        : name_stack(self->namer, self->recording, blame->stack);

    json_array_append_new(list, json_pack("{so so so}", "wait_ns", new_number(wait), "samples",
                                          new_number(blame->samples), "stack",
                                          within_budget(self, stack)));
}

/* Shares an exact total among samples, so that the parts add up to it. */
static void share_out(struct collector *self, json_t *list, const struct blame *blames,
                      size_t count, uint64_t total)
{
    double sampled = 0;
    double so_far = 0;
    uint64_t given = 0;

    for (size_t i = 0; i < count; i++)
        sampled += (double)blames[i].wait;
    for (size_t i = 0; i < count; i++) {
        so_far += (double)blames[i].wait;
        const double due = so_far / sampled * (double)total;
        const uint64_t up_to = i + 1 < count && due < (double)total ? (uint64_t)due : total;
        add_stack(self, list, &blames[i], up_to - given);
        given = up_to;
    }
}

/* How many of the blames from `first` on are of this role and site. Skips those before them. */
static size_t find_blames(const struct row *row, size_t *first, enum role role, place_t site)
{
    size_t end;

    while (*first < row->blame_count &&
           (row->blames[*first].role < role ||
            (row->blames[*first].role == role && row->blames[*first].site < site)))
        ++*first;
    for (end = *first; end < row->blame_count; end++)
        if (row->blames[end].role != role || row->blames[end].site != site)
            break;
    return end - *first;
}

/* With no sample, a holder is unseen and a waiter is known by its call site alone. */
static void add_role(struct collector *self, json_t *list, const struct row *row, size_t *first,
                     enum role role, place_t site, uint64_t total)
{
    const struct stack_record stack = {.depth = role == ROLE_WAITER, .frames = {site}};
    const struct blame unsampled = {.role = role, .stack = &stack, .wait = 1};
    const size_t count = find_blames(row, first, role, site);

    share_out(self, list, count ? &row->blames[*first] : &unsampled, count ? count : 1, total);
}

static json_t *keys_of(json_t *object)
{
    json_t *keys = json_array();

    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        json_array_append_new(keys, json_string(json_object_iter_key(at)));
    return keys;
}

static void set_stacks(struct collector *self, json_t *lock, const struct row *row)
{
    json_t *holders = json_array();
    json_t *waiters = json_array();
    size_t first = 0;

    self->wrappers = json_object();
    add_role(self, holders, row, &first, ROLE_HOLDER, 0, row->figures.total_wait);
    for (const struct call_site *site = row->sites; site < row->sites + row->site_count; site++)
        add_role(self, waiters, row, &first, ROLE_WAITER, site->place, site->figures.total_wait);
    sort_by(holders, "wait_ns");
    sort_by(waiters, "wait_ns");
    set(lock, "holders", holders);
    set(lock, "waiters", waiters);
    set(lock, "wrappers", keys_of(self->wrappers));
    json_decref(self->wrappers);
}

/* ---- Locks ---- */

/* What the locks of a row have in common. */
static struct lock_record merge_members(const struct row *row, json_t *processes)
{
    struct lock_record merged = *row->members->lock;

    json_array_append_new(processes, new_number(merged.process));
    for (size_t i = 1; i < row->member_count; i++) {
        const struct lock_record *lock = row->members[i].lock;
        if (lock->process != row->members[i - 1].lock->process)
            json_array_append_new(processes, new_number(lock->process));
        if (!merged.name[0])
            memcpy(merged.name, lock->name, sizeof merged.name);
        merged.count += merged.state == LOCK_LIVE ? 0 : lock->count;
        merged.address = merged.address == lock->address ? merged.address : 0;
        merged.place = merged.place == lock->place ? merged.place : 0;
    }
    return merged;
}

static json_t *new_lock(struct collector *self, const struct row *row)
{
    static const char *const kinds[KINDS] = {
        [KIND_SPINPARK] = "spinpark",
        [KIND_SPINPARK_RWLOCK] = "spinpark rwlock",
        [KIND_REPLACED_SPINLOCK] = "pthread spinlock",
        [KIND_REPLACED_MUTEX] = "pthread mutex",
        [KIND_REPLACED_RWLOCK] = "pthread rwlock",
        [KIND_LIBC_SPINLOCK] = "pthread spinlock",
        [KIND_LIBC_MUTEX] = "pthread mutex",
        [KIND_LIBC_RWLOCK] = "pthread rwlock",
    };
    const struct recording *recording = self->recording;
    json_t *processes = json_array();
    const struct lock_record record = merge_members(row, processes);
    const enum lock_kind kind = (enum lock_kind)record.kind;
    const struct figures figures = as_known(row->figures, kind);
    json_t *lock = json_object();
    uint64_t within = 0;

    set(lock, "name", new_text(record.name));
    set(lock, "symbol", name_variable(self->namer, recording, record.place, &within));
    set(lock, "symbol_offset", new_number(within));
    set(lock, "kind", new_text(kinds[kind]));
    set(lock, "replaced",
        json_boolean(kind >= KIND_REPLACED_SPINLOCK && kind <= KIND_REPLACED_RWLOCK));
    set(lock, "state", new_text(state_name((enum lock_state)record.state)));
    set(lock, "count", new_number(record.count));
    set(lock, "program", new_text(recording->modules[record.program].path));
    set(lock, "pids", processes);
    set(lock, "address", new_address(record.address));
    json_object_update_new(lock, name_place(recording, record.place));
    set(lock, "initialised_at",
        within_budget(self, name_stack(self->namer, recording, &recording->stacks[record.origin])));
    set_counts(lock, &figures);
    set_distribution(lock, &figures);
    set(lock, "sites", new_sites(self, row, kind));
    set_stacks(self, lock, row);
    return lock;
}

/* ---- The whole ---- */

static json_t *new_processes(const struct recording *recording)
{
    json_t *named = json_array();

    for (const struct launch_record *launch = recording->launches;
         launch < recording->launches + LAUNCH_RECORDS; launch++)
        if (launch->process)
            json_array_append_new(
                named,
                json_pack("{so so}", "program", new_text(launch->program), "pid",
                          launch->process > 0 ? json_integer(launch->process) : json_null()));
    return json_pack(
        "{so so so}", "followed", new_number(recording->head.processes), "not_followed",
        new_number(time_after(recording->head.unnamed_launches, json_array_size(named))),
        "not_followed_programs", named);
}

json_t *collect_report(const struct recording *recording, const struct run *run,
                       struct namer *namer)
{
    const struct recording_head *head = &recording->head;
    struct collector self = {recording, namer, 0, head->dropped_stacks, NULL};
    struct rows rows = make_rows(recording);
    struct figures sum = head->dropped_waits;
    json_t *report = json_object();
    json_t *totals = json_object();
    json_t *locks = json_array();

    for (const struct row *row = rows.rows; row < rows.rows + rows.count; row++) {
        const struct figures figures =
            as_known(row->figures, (enum lock_kind)row->members->lock->kind);
        spk_figures_add(&sum, &figures);
        json_array_append_new(locks, new_lock(&self, row));
    }
    free_rows(&rows);
    set_counts(totals, &sum);

    set(report, "format_version", json_integer(FORMAT_VERSION));
    set(report, "spinpark", new_text(SPINPARK_VERSION));
    set(report, "program", new_text(run->program ? run->program : recording->modules[1].path));
    set(report, "pid", json_integer(run->process));
    set(report, "elapsed_ns", new_number(run->elapsed));
    set(report, "processes", new_processes(recording));
    set(report, "totals", totals);
    set(report, "dropped",
        json_pack("{so so so}", "waits", new_number(waits_in(&head->dropped_waits)), "names",
                  new_number(head->dropped_names), "stacks", new_number(self.dropped_stacks)));
    set(report, "locks", locks);
    return report;
}
