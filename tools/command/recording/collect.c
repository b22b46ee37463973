#include "collect.h"

#include "../common.h"
#include "../render/culprits.h"
#include "../render/wrappers.h"
#include "holders.h"
#include "looks.h"
#include "pending.h"
#include "profile/format/advice.h"

#include <stdlib.h>

/* What a frame takes in the file besides its texts. */
#define FRAME_BYTES 240

struct collector {
    const struct recording *recording;
    struct namer *namer;
    uint64_t stack_bytes; /* so far */
    uint64_t dropped_stacks;
    json_t *wrappers; /* of the present lock */
    uint64_t *codes;  /* of each stack, or 0 until it is needed */
};

static void set(json_t *object, const char *field, json_t *value)
{
    if (json_object_set_new(object, field, value) != 0)
        fail("out of memory");
}

/* ---- What tells families apart ---- */

static place_t start_of_variable(void *collector, place_t place)
{
    const struct collector *self = collector;
    const struct named_variable variable = variable_at(self->namer, self->recording, place);

    return variable.symbol ? place - variable.offset : 0;
}

/* By lines where they are known, since the compiler may have copied the code. */
static uint64_t hash_of_code(const struct collector *self, const struct stack_record *stack)
{
    uint64_t hash = 1;
    unsigned nameless = 0;

    for (uint32_t i = 0; i < stack->depth; i++) {
        const json_t *frames = call_at(self->namer, self->recording, stack->frames[i])->frames;

        for (size_t j = 0; j < json_array_size(frames); j++) {
            const json_t *frame = json_array_get(frames, j);
            const uint64_t line = number_in(frame, "line");

            hash = mixed(hash_of_text(hash, text_in(frame, "function")),
                         line ? line : stack->frames[i]);
            /* The first without a name may be a wrapper. */
            if (!is_lock_wrapper(frame) && (*text_in(frame, "function") || nameless++ > 0))
                return hash;
        }
    }
    return hash;
}

static uint64_t code_of(void *collector, const struct stack_record *stack)
{
    const struct collector *self = collector;
    uint64_t *code = &self->codes[stack - self->recording->stacks];

    return *code ? *code : (*code = hash_of_code(self, stack));
}

/* ---- Figures ---- */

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

static json_t *new_sites(const struct collector *self, const struct row *row)
{
    json_t *sites = json_array();

    for (const struct call_site *site = row->sites; site < row->sites + row->site_count; site++) {
        json_t *object = json_object();

        set(object, "function", name_function(self->namer, self->recording, site->place));
        set(object, "address", new_address(site->address));
        json_object_update_new(object, name_place(self->recording, site->place));
        set_counts(object, &site->figures);
        json_array_append_new(sites, object);
    }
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

static json_t *new_holds(const struct holds *holds)
{
    return json_pack("{so so so so so so so}", "brief_wait_ns", new_number(holds->brief_wait),
                     "long_wait_ns", new_number(holds->long_wait), "long_hold_ns",
                     new_number(long_hold_in(holds)), "running", new_number(holds->looks[RUNNING]),
                     "waiting_for_cpu", new_number(holds->looks[WAITING_FOR_CPU]), "asleep",
                     new_number(holds->looks[ASLEEP]), "asleep_in",
                     new_call_name(holds->call_lead ? holds->call : UNKNOWN_CALL));
}

static void add_stack(struct collector *self, json_t *list, const struct blame *blame,
                      uint64_t wait)
{
    json_t *stack = blame->role == ROLE_HOLDER
                        ? name_holder(self->namer, self->recording, blame->stack, self->wrappers)
                        : name_stack(self->namer, self->recording, blame->stack);
    json_t *entry = json_pack("{so so so}", "wait_ns", new_number(wait), "samples",
                              new_number(blame->samples), "stack", within_budget(self, stack));

    if (blame->stack->depth > 0 && (blame->holds.brief_wait || blame->holds.long_wait))
        set(entry, "holds", new_holds(&blame->holds));
    json_array_append_new(list, entry);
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

/* The first of the row's blames that does not come before this role and site. */
static size_t find_blame(const struct row *row, enum role role, place_t site)
{
    size_t first = 0;

    for (size_t end = row->blame_count; first < end;) {
        const struct blame *middle = &row->blames[first + (end - first) / 2];
        if (middle->role < role || (middle->role == role && middle->site < site))
            first = (size_t)(middle - row->blames) + 1;
        else
            end = (size_t)(middle - row->blames);
    }
    return first;
}

/* With no sample, a holder is unseen and a waiter is known by its call site alone. */
static void add_role(struct collector *self, json_t *list, const struct row *row, enum role role,
                     place_t site, uint64_t total)
{
    const struct stack_record stack = {.depth = role == ROLE_WAITER, .frames = {site}};
    const struct blame unsampled = {.role = role, .stack = &stack, .wait = 1};
    const size_t first = find_blame(row, role, site);
    const size_t count = find_blame(row, role, site + 1) - first;

    if (count == 0 || first + count > row->blame_count)
        share_out(self, list, &unsampled, 1, total);
    else
        share_out(self, list, &row->blames[first], count, total);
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

    self->wrappers = json_object();
    if (row->site_count > 0)
        add_role(self, holders, row, ROLE_HOLDER, 0, row->figures.total_wait);
    for (const struct call_site *site = row->sites; site < row->sites + row->site_count; site++)
        add_role(self, waiters, row, ROLE_WAITER, site->place, site->figures.total_wait);
    sort_by(holders, "wait_ns");
    sort_by(waiters, "wait_ns");
    set(lock, "holders", holders);
    set(lock, "waiters", waiters);
    set(lock, "wrappers", keys_of(self->wrappers));
    json_decref(self->wrappers);
}

/* ---- Locks ---- */

static json_t *new_pids(const struct row *row)
{
    json_t *processes = json_array();

    for (size_t i = 0; i < row->member_count; i++)
        if (i == 0 || row->members[i].lock->process != row->members[i - 1].lock->process)
            json_array_append_new(processes, new_number(row->members[i].lock->process));
    return processes;
}

/* A family may have no place of its own, and yet lie in one variable. */
static struct named_variable variable_of(struct collector *self, const struct row *row)
{
    struct named_variable variable = variable_at(self->namer, self->recording, row->hottest->place);

    for (size_t i = 0; !row->lock.place && i < row->member_count; i++)
        if (start_of_variable(self, row->members[i].lock->place) !=
            variable.place - variable.offset)
            return (struct named_variable){0};
    variable.offset = row->lock.place ? variable.offset : 0;
    return variable;
}

static void set_whereabouts(const struct collector *self, json_t *object,
                            const struct lock_record *lock, struct named_variable variable)
{
    set(object, "symbol", name_symbol(variable.symbol));
    set(object, "symbol_offset", new_number(variable.offset));
    set(object, "address", new_address(lock->address));
    json_object_update_new(object, name_place(self->recording, lock->place));
}

static json_t *new_hottest(struct collector *self, const struct row *row)
{
    json_t *hottest = json_pack("{so}", "wait_ns", new_number(row->hottest_wait));

    set_whereabouts(self, hottest, row->hottest,
                    variable_at(self->namer, self->recording, row->hottest->place));
    return hottest;
}

static json_t *new_lock(struct collector *self, const struct row *row)
{
    const struct recording *recording = self->recording;
    const struct lock_record *record = &row->lock;
    json_t *lock = json_pack("{sn so}", "key", "name", new_text(record->name));

    set_whereabouts(self, lock, record, variable_of(self, row));
    set(lock, "kind", new_text(spk_kind_name(record->kind)));
    set(lock, "replaced", json_boolean(is_replaced_kind(record->kind)));
    set(lock, "state", new_text(state_of(row)));
    set(lock, "count", new_number(record->count));
    if (record->count > 1 && row->hottest_wait > 0)
        set(lock, "hottest", new_hottest(self, row));
    set(lock, "program", new_text(recording->modules[record->program].path));
    set(lock, "pids", new_pids(row));
    set(lock, "initialised_at",
        within_budget(self,
                      name_stack(self->namer, recording, &recording->stacks[record->origin])));
    set_counts(lock, &row->figures);
    set_distribution(lock, &row->figures);
    set(lock, "sites", new_sites(self, row));
    set_stacks(self, lock, row);
    set(lock, "in_progress", new_pendings(self->namer, recording, row));

    char *key = lock_key(lock, true);
    set(lock, "key", new_text(key));
    free(key);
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

static json_t *new_missing_modules(const struct collector *self)
{
    json_t *paths = json_array();

    for (uint32_t i = 1; i <= self->recording->head.modules; i++)
        if (lacks_module(self->namer, i) && *self->recording->modules[i].path == '/')
            json_array_append_new(paths, new_text(self->recording->modules[i].path));
    return paths;
}

json_t *collect_report(const struct recording *recording, const struct run *run,
                       struct namer *namer)
{
    const struct recording_head *head = &recording->head;
    struct collector self = {recording, namer, .dropped_stacks = head->dropped_stacks,
                             .codes = allocate(STACK_RECORDS, sizeof *self.codes)};
    struct arena arena = {0};
    struct rows rows;
    json_t *report = json_object();
    json_t *totals = json_object();
    json_t *locks = json_array();

    if (!spk_make_rows(&rows, recording, &(struct knowledge){&self, start_of_variable, code_of},
                       &arena))
        fail("out of memory");
    for (size_t i = 0; i < rows.count; i++)
        json_array_append_new(locks, new_lock(&self, rows.rows[i]));
    arena_free(&arena);
    free(self.codes);
    set_counts(totals, &rows.totals);

    set(report, "format_version", json_integer(FORMAT_VERSION));
    set(report, "spinpark", new_text(SPINPARK_VERSION));
    set(report, "program", new_text(run->program ? run->program : recording->modules[1].path));
    set(report, "pid", json_integer(run->process));
    set(report, "elapsed_ns", new_number(run->elapsed));
    set(report, "processes", new_processes(recording));
    set(report, "totals", totals);
    set(report, "dropped",
        json_pack("{so so so so}", "waits", new_number(waits_in(&head->dropped_waits)), "wait_ns",
                  new_number(head->dropped_waits.total_wait), "names",
                  new_number(head->dropped_names), "stacks", new_number(self.dropped_stacks)));
    set(report, "missing_modules", new_missing_modules(&self));
    set(report, "naming_cut_short", json_boolean(has_stopped(namer)));
    set(report, "deadlocks", new_deadlocks(recording));
    set(report, "locks", locks);
    return report;
}
