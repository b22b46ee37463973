/* A snapshot as JSON. */
#include "snapshot.h"

#include "profile/format/cells.h"

#include <inttypes.h>

/* Empty text is null. */
static void put_string(struct output *output, const char *text)
{
    if (!*text) {
        spk_put(output, "null");
        return;
    }
    spk_put(output, "\"");
    while (*text) {
        const char *start = text;
        const uint32_t character = spk_next_character(&text);
        if (character == NOT_UTF8 || spk_is_control(character))
            spk_put(output, "\\u%04" PRIx32, character);
        else if (character == '"' || character == '\\')
            spk_put(output, "\\%c", *start);
        else
            spk_put(output, "%.*s", (int)(text - start), start);
    }
    spk_put(output, "\"");
}

/* A string, because many readers keep only 53 bits of a number. */
static void put_address(struct output *output, uint64_t address)
{
    if (address)
        spk_put(output, "\"0x%" PRIx64 "\"", address);
    else
        spk_put(output, "null");
}

static void put_place(struct output *output, const struct snapshot *snapshot, uint64_t address,
                      place_t place)
{
    spk_put(output, "\"address\": ");
    put_address(output, address);
    spk_put(output, ", \"module\": ");
    put_string(output, path_at(snapshot, place));
    spk_put(output, ", \"offset\": ");
    put_address(output, module_at(place) ? offset_at(place) : 0);
}

static void put_call(struct output *output, const struct snapshot *snapshot, uint64_t address,
                     place_t place)
{
    spk_put(output, "\"function\": ");
    put_string(output, spk_symbol_at(&snapshot->symbols, place).name);
    spk_put(output, ", ");
    put_place(output, snapshot, address, place);
}

static void put_counts(struct output *output, const struct figures *figures)
{
    spk_put(output,
            "\"contended\": %" PRIu64 ", \"spin_wins\": %" PRIu64 ", \"parks\": %" PRIu64
            ", \"timeouts\": %" PRIu64 ", \"total_wait_ns\": %" PRIu64
            ", \"worst_wait_ns\": %" PRIu64,
            figures->contended, spin_wins_in(figures), figures->parks, figures->timeouts,
            figures->total_wait, figures->worst_wait);
}

static void put_histogram(struct output *output, const struct figures *figures)
{
    const char *separator = "";

    spk_put(output, "\"histogram\": [");
    for (unsigned bucket = 0; bucket < BUCKETS; bucket++) {
        if (!figures->histogram[bucket])
            continue;
        spk_put(output, "%s{\"below_ns\": %" PRIu64 ", \"waits\": %" PRIu64 "}", separator,
                spk_bucket_bound(figures, bucket), figures->histogram[bucket]);
        separator = ", ";
    }
    spk_put(output, "]");
}

static void put_identity(struct output *output, const struct snapshot *snapshot,
                         const struct row *row)
{
    const struct symbol variable = variable_of(snapshot, row);

    spk_put(output, "\"name\": ");
    put_string(output, row->lock.name);
    spk_put(output, ", \"symbol\": ");
    put_string(output, variable.name);
    spk_put(output,
            ", \"symbol_offset\": %" PRIu64 ", \"state\": \"%s\", \"count\": %" PRIu64
            ",\n      \"kind\": \"%s\", \"replaced\": %s, ",
            variable.offset, state_of(row), row->lock.count, spk_kind_name(row->lock.kind),
            is_replaced_kind(row->lock.kind) ? "true" : "false");
    put_place(output, snapshot, row->lock.address, row->lock.place);
    if (row->lock.count > 1 && row->hottest_wait > 0) {
        spk_put(output,
                ",\n      \"hottest\": {\"wait_ns\": %" PRIu64 ", \"symbol_offset\": %" PRIu64 ", ",
                row->hottest_wait, spk_symbol_at(&snapshot->symbols, row->hottest->place).offset);
        put_place(output, snapshot, row->hottest->address, row->hottest->place);
        spk_put(output, "}");
    }
}

static void put_pendings(struct output *output, const struct snapshot *snapshot,
                         const struct row *row)
{
    spk_put(output, "\"in_progress\": [");
    for (size_t i = 0; i < row->pending_count; i++) {
        const struct wait_record *wait = row->pendings[i].wait;

        spk_put(output,
                "%s\n        {\"wait_ns\": %" PRIu64 ", \"pid\": %" PRIu32 ", \"thread\": %" PRIu32
                ", \"stack\": [{",
                i ? "," : "", row->pendings[i].length, wait->process, wait->thread);
        put_call(output, snapshot, module_at(wait->frames[0]) ? 0 : wait->frames[0],
                 wait->frames[0]);
        if (row->pendings[i].sighting->holder)
            spk_put(output, "}], \"holder\": {\"thread\": %" PRIu32 "}}",
                    row->pendings[i].sighting->holder);
        else
            spk_put(output, "}], \"holder\": null}");
    }
    spk_put(output, "]");
}

static void put_row(struct output *output, const struct snapshot *snapshot, const struct row *row)
{
    const struct figures *figures = &row->figures;
    const unsigned spin_success = share(spin_wins_in(figures), figures->contended, 10000);

    spk_put(output, "    {\n      ");
    put_identity(output, snapshot, row);
    spk_put(output, ",\n      ");
    put_counts(output, figures);
    spk_put(output,
            ",\n      \"spin_success\": %u.%04u, \"budget_ns\": %" PRIu64 ", \"p50_ns\": %" PRIu64
            ", \"p90_ns\": %" PRIu64 ", \"p99_ns\": %" PRIu64 ",\n      ",
            spin_success / 10000, spin_success % 10000, figures->budget,
            spk_percentile(figures, 50), spk_percentile(figures, 90), spk_percentile(figures, 99));
    put_histogram(output, figures);
    spk_put(output, ",\n      ");
    put_pendings(output, snapshot, row);

    spk_put(output, ",\n      \"sites\": [");
    for (size_t i = 0; i < row->site_count; i++) {
        const struct call_site *site = &row->sites[i];
        spk_put(output, "%s\n        {", i ? "," : "");
        put_call(output, snapshot, site->address, site->place);
        spk_put(output, ",\n         ");
        put_counts(output, &site->figures);
        spk_put(output, "}");
    }
    spk_put(output, "\n      ]\n    }");
}

void spk_put_json(struct output *output, const void *report)
{
    const struct snapshot *snapshot = report;
    const struct recording_head *head = &snapshot->copy->head;

    spk_put(output, "{\n  \"format_version\": %d,\n  \"spinpark\": \"%s\",\n  \"program\": ",
            FORMAT_VERSION, SPINPARK_VERSION);
    put_string(output, snapshot->copy->modules[snapshot->reporter.program].path);
    spk_put(output, ",\n  \"pid\": %ld,\n  \"elapsed_ns\": %" PRIu64 ",\n  \"totals\": {",
            (long)snapshot->reporter.process, snapshot->elapsed);
    put_counts(output, &snapshot->rows.totals);
    spk_put(output,
            "},\n  \"dropped\": {\"waits\": %" PRIu64 ", \"wait_ns\": %" PRIu64
            ", \"names\": %" PRIu64 "},\n",
            waits_in(&head->dropped_waits), head->dropped_waits.total_wait, head->dropped_names);

    spk_put(output, "  \"locks\": [");
    for (size_t i = 0; i < snapshot->rows.count; i++) {
        spk_put(output, "%s\n", i ? "," : "");
        put_row(output, snapshot, snapshot->rows.rows[i]);
    }
    spk_put(output, "\n  ]\n}\n");
}
