/* The report as JSON. */
#include "output.h"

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
static void put_address(struct output *output, uintptr_t address)
{
    if (address)
        spk_put(output, "\"0x%" PRIxPTR "\"", address);
    else
        spk_put(output, "null");
}

static void put_place(struct output *output, const struct place *place)
{
    spk_put(output, "\"address\": ");
    put_address(output, place->address);
    spk_put(output, ", \"module\": ");
    put_string(output, place->module ? place->module->file.path : "");
    spk_put(output, ", \"offset\": ");
    put_address(output, place->module ? file_address(place) : 0);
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

static void put_identity(struct output *output, const struct row *row)
{
    const struct reading *lock = row->lock;

    spk_put(output, "\"name\": ");
    put_string(output, row->name);
    spk_put(output, ", \"symbol\": ");
    put_string(output, lock->lock.symbol);
    spk_put(output, ", \"symbol_offset\": %" PRIuPTR ", \"state\": \"%s\", \"count\": %" PRIu64,
            lock->lock.symbol_offset, state_name(lock->state), lock->locks);
    spk_put(output, ",\n      ");
    put_place(output, &lock->lock);
}

static void put_row(struct output *output, const struct row *row)
{
    const struct figures *figures = &row->figures;
    const unsigned spin_success = share(spin_wins_in(figures), figures->contended, 10000);

    spk_put(output, "    {\n      ");
    put_identity(output, row);
    spk_put(output, ",\n      ");
    put_counts(output, figures);
    spk_put(output,
            ",\n      \"spin_success\": %u.%04u, \"budget_ns\": %" PRIu64 ", \"p50_ns\": %" PRIu64
            ", \"p90_ns\": %" PRIu64 ", \"p99_ns\": %" PRIu64 ",\n      ",
            spin_success / 10000, spin_success % 10000, figures->budget,
            spk_percentile(figures, 50), spk_percentile(figures, 90), spk_percentile(figures, 99));
    put_histogram(output, figures);

    spk_put(output, ",\n      \"sites\": [");
    for (size_t i = 0; i < row->site_count; i++) {
        const struct reading *site = row->sites[i];
        spk_put(output, "%s\n        {\"function\": ", i ? "," : "");
        put_string(output, site->site.symbol);
        spk_put(output, ", ");
        put_place(output, &site->site);
        spk_put(output, ",\n         ");
        put_counts(output, &site->figures);
        spk_put(output, "}");
    }
    spk_put(output, "\n      ]\n    }");
}

void spk_put_json(struct output *output, const struct snapshot *snapshot)
{
    spk_put(output, "{\n  \"format_version\": %d,\n  \"spinpark\": \"%s\",\n  \"program\": ",
            FORMAT_VERSION, SPINPARK_VERSION);
    put_string(output, spk_program()->file.path);
    spk_put(output, ",\n  \"pid\": %ld,\n  \"elapsed_ns\": %" PRIu64 ",\n  \"totals\": {",
            snapshot->process, snapshot->elapsed);
    put_counts(output, &snapshot->totals);
    spk_put(output, "},\n  \"dropped\": {\"waits\": %" PRIu64 ", \"names\": %" PRIu64 "},\n",
            waits_in(&snapshot->dropped.figures), snapshot->dropped.names);

    spk_put(output, "  \"locks\": [");
    for (size_t i = 0; i < snapshot->row_count; i++) {
        spk_put(output, "%s\n", i ? "," : "");
        put_row(output, snapshot->rows[i]);
    }
    spk_put(output, "\n  ]\n}\n");
}
