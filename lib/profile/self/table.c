/* A snapshot as a table. */
#include "snapshot.h"

#include "profile/format/advice.h"
#include "profile/format/cells.h"
#include "profile/format/table.h"

#define MOST_ROWS  20
#define MOST_LINES 5 /* of call sites, and of waits in progress */

struct label {
    char text[512];
};

/* The best that is known: the name, the variable or the address. */
static struct label label_of(const char *name, struct symbol variable, uint64_t address)
{
    struct label label;
    struct text text = spk_text_in(label.text, sizeof label.text);

    if (*name || *variable.name)
        spk_text_add(&text, "%s", *name ? name : variable.name);
    else if (address)
        spk_text_add(&text, "0x%llx", (unsigned long long)address);
    else
        spk_text_add(&text, "(several locks)");
    if (!*name && variable.offset)
        spk_text_add(&text, "+0x%llx", (unsigned long long)variable.offset);
    return label;
}

static struct label label_of_call(const struct snapshot *snapshot, place_t place)
{
    const char *function = spk_symbol_at(&snapshot->symbols, place).name;
    struct label label;
    struct text text = spk_text_in(label.text, sizeof label.text);

    spk_text_add(&text, "%s%s%s%s0x%llx", function, *function ? "  " : "",
                 spk_base_name(path_at(snapshot, place)), module_at(place) ? "+" : "",
                 (unsigned long long)offset_at(place));
    return label;
}

static struct label label_of_pending(const struct snapshot *snapshot, const struct pending *pending)
{
    struct label label;
    struct text text = spk_text_in(label.text, sizeof label.text);

    spk_text_add(&text, "thread %u", (unsigned)pending->wait->thread);
    if (pending->sighting->holder)
        spk_text_add(&text, ", behind thread %u", (unsigned)pending->sighting->holder);
    spk_text_add(&text, ": %s", label_of_call(snapshot, pending->wait->frames[0]).text);
    return label;
}

static void put_lock(struct output *output, const struct snapshot *snapshot, size_t rank)
{
    const struct row *row = snapshot->rows.rows[rank];
    const struct figures *figures = &row->figures;
    const struct label name =
        label_of(row->lock.name, variable_of(snapshot, row), row->lock.address);
    const struct label hottest =
        label_of("", spk_symbol_at(&snapshot->symbols, row->hottest->place), row->hottest->address);

    spk_table_lock(output, &(struct table_lock){
                               .rank = rank + 1,
                               .name = name.text,
                               .kind = spk_kind_name(row->lock.kind),
                               .contended = figures->contended,
                               .timeouts = figures->timeouts,
                               .wait = figures->total_wait,
                               .p50 = spk_percentile(figures, 50),
                               .p99 = spk_percentile(figures, 99),
                               .worst = figures->worst_wait,
                               .pending = row->pending_count,
                               .pending_wait = row->pending_wait,
                               .longest_pending = row->pending_count ? row->pendings[0].length : 0,
                               .count = row->lock.count,
                               .destroyed = row->lock.destroyed,
                               .hottest = hottest.text,
                               .hottest_percent = share(
                                   row->hottest_wait, figures->total_wait + row->pending_wait, 100),
                               .program = "",
                               .is_replaced = is_replaced_kind(row->lock.kind),
                               .is_spinparks = true,
                               .spin_wins = spin_wins_in(figures),
                               .parks = figures->parks,
                               .budget = figures->budget,
                           });
}

static void put_waiters(struct output *output, const struct snapshot *snapshot,
                        const struct row *row)
{
    for (size_t i = 0; i < min_u64(row->site_count, MOST_LINES); i++)
        spk_table_share(output, i ? "" : "waited in", row->sites[i].figures.total_wait,
                        row->figures.total_wait, label_of_call(snapshot, row->sites[i].place).text);
    spk_table_more(output, MOST_LINES, row->site_count);
    for (size_t i = 0; i < min_u64(row->pending_count, MOST_LINES); i++)
        spk_table_line(output, i ? "" : "waiting", spk_time_cell(row->pendings[i].length).text,
                       label_of_pending(snapshot, &row->pendings[i]).text);
    spk_table_more(output, MOST_LINES, row->pending_count);
}

void spk_put_table(struct output *output, const void *report)
{
    const struct snapshot *snapshot = report;
    const struct recording_head *head = &snapshot->copy->head;
    const struct rows *rows = &snapshot->rows;

    spk_table_heading(output,
                      &(struct table_heading){
                          .program = snapshot->copy->modules[snapshot->reporter.program].path,
                          .process = snapshot->reporter.process,
                          .processes = snapshot->processes,
                          .waits = waits_in(&rows->totals),
                          .wait = rows->totals.total_wait,
                          .pending = snapshot->pending,
                          .pending_wait = snapshot->pending_wait,
                          .elapsed = snapshot->elapsed,
                          .has_rows = rows->count > 0,
                      });
    for (size_t rank = 0; rank < min_u64(rows->count, MOST_ROWS); rank++) {
        put_lock(output, snapshot, rank);
        put_waiters(output, snapshot, rows->rows[rank]);
    }
    spk_table_footer(output, &(struct table_footer){
                                 .shown = MOST_ROWS,
                                 .rows = rows->count,
                                 .wait = rows->totals.total_wait,
                                 .dropped_wait = head->dropped_waits.total_wait,
                                 .dropped_waits = waits_in(&head->dropped_waits),
                                 .dropped_names = head->dropped_names,
                             });
    if (rows->count > 0)
        spk_put_advice(output, &(struct evidence){.elapsed = snapshot->elapsed,
                                                  .waits = waits_in(&rows->rows[0]->figures),
                                                  .wait = rows->rows[0]->figures.total_wait});
}
