/* The report as a table for people. No line is wider than WIDTH. */
#include "output.h"

#include "base/arithmetic.h"
#include "profile/format/cells.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define WIDTH          100
#define LABEL_WIDTH    32
#define FUNCTION_WIDTH 36
#define SITE_INDENT    10
#define MOST_ROWS      20
#define MOST_SITES     5

/* ---- Cells ---- */

/* Writes foreign text without its control characters, cut to fit. Returns the columns used. */
static int put_clean(struct output *output, const char *text, int most)
{
    const bool cut = spk_width_of(text) > most;
    int used = 0;

    while (*text) {
        const char *start = text;
        const uint32_t character = spk_next_character(&text);
        if (cut && used + spk_columns_of(character) > most - 3)
            break;
        used += spk_columns_of(character);
        if (character == NOT_UTF8)
            spk_put(output, "?");
        else if (!spk_is_control(character))
            spk_put(output, "%.*s", (int)(text - start), start);
    }
    spk_put(output, "%s", cut ? "..." : "");
    return used + (cut ? 3 : 0);
}

static void put_padded(struct output *output, const char *text, int width)
{
    const int used = put_clean(output, text, width);
    spk_put(output, "%*s", width - used, "");
}

/* ---- Rows ---- */

static void put_site(struct output *output, const struct row *row, const struct reading *reading)
{
    const struct place *site = &reading->site;
    const bool timed = row->figures.total_wait > 0;

    spk_put(output, "%*u%%  ", SITE_INDENT - 3,
            timed ? share(reading->figures.total_wait, row->figures.total_wait, 100)
                  : share(waits_in(&reading->figures), waits_in(&row->figures), 100));
    put_padded(output, site->symbol[0] ? site->symbol : "?", FUNCTION_WIDTH);
    if (!site->module) {
        spk_put(output, " 0x%" PRIxPTR "\n", site->address);
        return;
    }

    struct cell offset;
    const int room = WIDTH - SITE_INDENT - FUNCTION_WIDTH - 1 -
                     snprintf(offset.text, sizeof offset.text, "+0x%" PRIxPTR, file_address(site));
    const char *path = site->module->file.path;
    spk_put(output, " ");
    (void)put_clean(output, spk_width_of(path) <= room ? path : spk_base_name(path), room);
    spk_put(output, "%s\n", offset.text);
}

/* The best that is known: the name, the symbol, the address or the kind. */
static void put_label(struct output *output, const struct row *row)
{
    const struct place *lock = &row->lock->lock;
    char label[sizeof lock->symbol + sizeof(struct cell)];
    struct text text = spk_text_in(label, sizeof label);

    if (row->name[0])
        spk_text_add(&text, "%s", row->name);
    else if (lock->symbol_offset)
        spk_text_add(&text, "%s+0x%llx", lock->symbol, (unsigned long long)lock->symbol_offset);
    else if (lock->symbol[0])
        spk_text_add(&text, "%s", lock->symbol);
    else if (lock->address)
        spk_text_add(&text, "%p", (void *)lock->address);
    else
        spk_text_add(&text, "(several locks)");
    put_padded(output, label, LABEL_WIDTH);
}

/* What the label and the columns have no room for. */
static void put_details(struct output *output, const struct row *row)
{
    const struct reading *lock = row->lock;
    char details[WIDTH];
    struct text text = spk_text_in(details, sizeof details);

    if (lock->lock.address && (row->name[0] || lock->lock.symbol[0]))
        spk_text_add(&text, ", at %p", (void *)lock->lock.address);
    if (lock->state == LOCK_UNTRACKED)
        spk_text_add(&text, ", no room to track them one by one");
    else if (lock->state == LOCK_DESTROYED && lock->locks > 1)
        spk_text_add(&text, ", %s destroyed locks", spk_count_cell(lock->locks).text);
    else if (lock->state == LOCK_DESTROYED)
        spk_text_add(&text, ", destroyed");
    if (row->figures.timeouts)
        spk_text_add(&text, ", %s timed out", spk_count_cell(row->figures.timeouts).text);
    if (text.length)
        spk_put(output, "    %s\n", details + strlen(", "));
}

static void put_row(struct output *output, const struct snapshot *snapshot, size_t rank)
{
    const struct row *row = snapshot->rows[rank];
    const struct figures *figures = &row->figures;

    spk_put(output, "%2zu  ", rank + 1);
    put_label(output, row);
    spk_put(output, " %9s %3u%% %9s %7s %7s %7s %7s %6s\n", spk_count_cell(figures->contended).text,
            share(spin_wins_in(figures), figures->contended, 100),
            spk_count_cell(figures->parks).text, spk_time_cell(figures->total_wait).text,
            spk_time_cell(spk_percentile(figures, 50)).text,
            spk_time_cell(spk_percentile(figures, 99)).text,
            spk_time_cell(figures->worst_wait).text, spk_time_cell(figures->budget).text);
    put_details(output, row);
    for (size_t i = 0; i < min_u64(row->site_count, MOST_SITES); i++)
        put_site(output, row, row->sites[i]);
    if (row->site_count > MOST_SITES)
        spk_put(output, "%*sand %zu more\n", SITE_INDENT, "", row->site_count - MOST_SITES);
}

/* ---- The whole ---- */

/* About the worst row, unless its waits are too few to judge or under 1% of the run. */
static const char *advice_for(const struct snapshot *snapshot)
{
    const struct figures *figures = &((const struct row *)snapshot->rows[0])->figures;
    const bool spinning_fails = share(spin_wins_in(figures), figures->contended, 100) < 50;
    const uint64_t typical = spk_percentile(figures, 50);

    if (figures->total_wait < snapshot->elapsed / 100 || figures->contended == 0 ||
        (figures->contended < 10 && figures->total_wait < 100 * MILLISECOND))
        return NULL;
    /* A sleep lasts about as long as a hold, while a whole wait can span many. */
    if (spinning_fails && figures->total_wait / max_u64(figures->parks, 1) > 400 * MICROSECOND)
        return "is held too long to spin for. Move sleeps, I/O and long work out of it.";
    if (spinning_fails)
        return "parks its waiters for short holds. With CPUs to spare, raise SPINPARK_SPIN_MAX.";
    if (figures->total_wait / waits_in(figures) > 10 * max_u64(typical, MICROSECOND))
        return "loses its time in rare long waits. Run no more threads than CPUs, or split it.";
    return "is taken too often, though spinning works. Split it, or take it less often.";
}

static void put_losses(struct output *output, const struct snapshot *snapshot)
{
    const uint64_t dropped = waits_in(&snapshot->dropped.figures);

    if (snapshot->untracked_waits || dropped || snapshot->dropped.names)
        spk_put(output,
                "out of room: %s waits kept by call site only, %s dropped, %s names dropped\n",
                spk_count_cell(snapshot->untracked_waits).text, spk_count_cell(dropped).text,
                spk_count_cell(snapshot->dropped.names).text);
}

void spk_put_table(struct output *output, const struct snapshot *snapshot)
{
    const uint64_t waits = waits_in(&snapshot->totals);

    spk_put(output, "spinpark: ");
    (void)put_clean(output, spk_base_name(spk_program()->file.path), 18);
    spk_put(output, " (pid %ld) waited %s time%s, for %s in all, over %s\n", snapshot->process,
            spk_count_cell(waits).text, plural(waits),
            spk_time_cell(snapshot->totals.total_wait).text, spk_time_cell(snapshot->elapsed).text);

    if (snapshot->row_count > 0)
        spk_put(output, "    %-*s %9s %4s %9s %7s %7s %7s %7s %6s\n", LABEL_WIDTH,
                "lock and call sites", "contended", "spun", "parks", "total", "p50", "p99", "worst",
                "budget");
    for (size_t rank = 0; rank < min_u64(snapshot->row_count, MOST_ROWS); rank++)
        put_row(output, snapshot, rank);
    if (snapshot->row_count > MOST_ROWS)
        spk_put(output, "and %zu more; a .json report lists them all\n",
                snapshot->row_count - MOST_ROWS);
    put_losses(output, snapshot);

    const char *advice = snapshot->row_count > 0 ? advice_for(snapshot) : NULL;
    if (advice)
        spk_put(output, "advice: lock 1 %s\n", advice);
}
