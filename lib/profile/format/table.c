#include "table.h"

#include "base/arithmetic.h"
#include "cells.h"
#include "figures.h"

#include <inttypes.h>
#include <string.h>

/* With these, a lock's line is 80 columns wide. */
#define NAME_WIDTH 21
#define KIND_WIDTH 16
#define COLUMNS    " %9s %6s %6s %6s %6s\n"

void spk_table_heading(struct output *output, const struct table_heading *heading)
{
    const uint64_t waits = heading->waits + heading->pending;

    spk_put(output, "spinpark:%s", *heading->program ? " " : "");
    spk_put_text(output, spk_base_name(heading->program));
    if (heading->processes > 1)
        spk_put(output, " (%" PRIu64 " processes)", heading->processes);
    else if (heading->process)
        spk_put(output, " (pid %" PRIu64 ")", heading->process);
    spk_put(output, " waited %s%s time%s, for %s in all, %s %s",
            heading->is_sampled ? "at least " : "", spk_count_cell(waits).text, plural(waits),
            spk_time_cell(heading->wait + heading->pending_wait).text,
            heading->is_live ? "in the last" : "over", spk_time_cell(heading->elapsed).text);
    if (heading->is_sampled)
        spk_put(output, ", sampled %s time%s", spk_count_cell(heading->samples).text,
                plural(heading->samples));
    spk_put(output, "\n");
    if (heading->pending)
        spk_put(output, "  %s of these waits had not ended, after %s in all\n",
                spk_count_cell(heading->pending).text, spk_time_cell(heading->pending_wait).text);
    if (heading->has_rows)
        spk_put(output, "    %-*s %-*s" COLUMNS, NAME_WIDTH, "lock", KIND_WIDTH, "kind", "waits",
                "total", "p50", "p99", "worst");
}

/* Only the locale knows how wide other text than ASCII is, so the columns then start a new line. */
static void put_column(struct output *output, const char *text, int indent, int width)
{
    int length = 0;

    while (length <= width && text[length] >= ' ' && text[length] <= '~')
        length++;
    spk_put_text(output, text);
    if (length <= width && !text[length])
        spk_put(output, "%*s", width - length, "");
    else
        spk_put(output, "\n%*s", indent + width, "");
}

/* Starts or continues the line of details. */
static struct output *detail(struct output *output, bool *has_any)
{
    spk_put(output, *has_any ? ", " : "    ");
    *has_any = true;
    return output;
}

static void put_members(struct output *output, const struct table_lock *lock, bool *has_any)
{
    if (lock->count == 0)
        spk_put(detail(output, has_any), "no room to track them one by one");
    else if (lock->count == 1 && lock->destroyed)
        spk_put(detail(output, has_any), "destroyed");
    if (lock->count <= 1)
        return;
    spk_put(detail(output, has_any), "%s %slocks", spk_count_cell(lock->count).text,
            lock->destroyed >= lock->count ? "destroyed " : "");
    /* One of two always has most. */
    if (lock->hottest_percent > (lock->count == 2 ? 75 : 50)) {
        spk_put(output, ", of which ");
        spk_put_text(output, *lock->hottest ? lock->hottest : "one");
        spk_put(output, " has %u%% of the waiting", lock->hottest_percent);
    }
}

/* What the columns have no room for. */
static void put_details(struct output *output, const struct table_lock *lock)
{
    bool has_any = false;

    if (*lock->program) {
        spk_put(detail(output, &has_any), "in ");
        spk_put_text(output, spk_base_name(lock->program));
        if (lock->processes == 1)
            spk_put(output, " (pid %" PRIu64 ")", lock->process);
        else
            spk_put(output, " (%" PRIu64 " processes)", lock->processes);
    }
    put_members(output, lock, &has_any);
    if (lock->timeouts)
        spk_put(detail(output, &has_any), "%s timed out", spk_count_cell(lock->timeouts).text);
    if (lock->is_replaced)
        spk_put(detail(output, &has_any), "replaced");
    if (lock->is_spinparks && lock->contended + lock->timeouts > 0)
        spk_put(detail(output, &has_any), "%u%% won by spinning, %s parks, budget %s",
                share(lock->spin_wins, lock->contended, 100), spk_count_cell(lock->parks).text,
                spk_time_cell(lock->budget).text);
    if (has_any)
        spk_put(output, "\n");
}

void spk_table_lock(struct output *output, const struct table_lock *lock)
{
    const uint64_t ended = lock->contended + lock->timeouts;
    const uint64_t worst = max_u64(lock->worst, lock->longest_pending);
    const bool has_percentiles = ended > 0 && !lock->is_sampled;

    spk_put(output, "%2zu  ", lock->rank);
    put_column(output, lock->name, 4, NAME_WIDTH);
    spk_put(output, " ");
    put_column(output, lock->kind, 5 + NAME_WIDTH, KIND_WIDTH);
    spk_put(output, COLUMNS, spk_count_cell(ended + lock->pending).text,
            spk_time_cell(lock->wait + lock->pending_wait).text,
            has_percentiles ? spk_time_cell(lock->p50).text : "-",
            has_percentiles ? spk_time_cell(lock->p99).text : "-",
            worst ? spk_time_cell(worst).text : "-");
    put_details(output, lock);
}

void spk_table_line(struct output *output, const char *heading, const char *figure,
                    const char *text)
{
    spk_put(output, "    %s%*s  ", heading, 14 - (int)strlen(heading), figure);
    spk_put_text(output, text);
    spk_put(output, "\n");
}

void spk_table_share(struct output *output, const char *heading, uint64_t part, uint64_t whole,
                     const char *text)
{
    struct cell percent;

    (void)snprintf(percent.text, sizeof percent.text, "%u%%", share(part, whole, 100));
    spk_table_line(output, heading, percent.text, text);
}

void spk_table_more(struct output *output, size_t shown, size_t count)
{
    if (shown < count)
        spk_put(output, "%20sand %zu more\n", "", count - shown);
}

void spk_table_footer(struct output *output, const struct table_footer *footer)
{
    const unsigned lost = share(footer->dropped_wait, footer->wait, 1000);

    if (footer->shown < footer->rows)
        spk_put(output, "and %zu more; the JSON lists them all\n", footer->rows - footer->shown);
    if (!footer->dropped_waits && !footer->dropped_stacks && !footer->dropped_names)
        return;
    spk_put(output, "out of room: %s waits", spk_count_cell(footer->dropped_waits).text);
    if (footer->dropped_wait)
        spk_put(output, " (%u.%u%% of the waiting)", lost / 10, lost % 10);
    spk_put(output, ", %s stacks and %s names dropped\n",
            spk_count_cell(footer->dropped_stacks).text,
            spk_count_cell(footer->dropped_names).text);
}
