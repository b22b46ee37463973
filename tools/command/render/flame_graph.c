#include "flame_graph.h"

#include "../common.h"
#include "folded.h"
#include "names.h"
#include "profile/format/cells.h"
#include "sampled.h"

#include <limits.h>
#include <stdlib.h>

/* In pixels. */
#define WIDTH        1200
#define MARGIN       10
#define HEADING      36
#define FOOTER       26
#define FRAME_HEIGHT 17
#define PADDING      3
#define COLUMN_WIDTH 7.25 /* of a monospace font of 12 */
#define LEAST_WIDTH  0.02 /* too narrow to see, until its caller is zoomed into */

/* A frame that began in an earlier line, and may go on in the next. */
struct box {
    const char *name;
    size_t length;
    double start; /* in nanoseconds of waiting */
};

struct graph {
    FILE *stream;
    double total;
    size_t height; /* in frames */
    struct box *open;
    size_t depth;
};

/* Writes as much of the text as fits in so many columns. */
static void put_escaped(FILE *stream, const char *text, int columns)
{
    const bool is_cut = width_of(text) > columns;

    for (int room = is_cut ? columns - 2 : columns; *text;) {
        const char *start = text;
        const uint32_t character = spk_next_character(&text);

        room -= columns_of(character);
        if (room < 0)
            break;
        if (character == '<' || character == '>' || character == '&' || character == '"')
            fprintf(stream, "&#%u;", (unsigned)character);
        else
            fwrite(start, 1, (size_t)(text - start), stream);
    }
    fputs(is_cut ? ".." : "", stream);
}

/* In a narrow frame, a function's own name tells more than its namespaces and classes. */
static const char *without_outer_scopes(const char *name, int columns)
{
    while (width_of(name) > columns && starts_with(name + strcspn(name, ":<( "), "::"))
        name = strchr(name, ':') + 2;
    return name;
}

/* Locks are blue. A function is warm, in the same shade wherever it appears. */
static void put_colour(FILE *stream, const char *name, bool is_lock)
{
    uint64_t hash = 0;

    for (const char *at = name; *at; at++)
        hash = mixed(hash, (unsigned char)*at);
    const unsigned shade = (unsigned)(hash >> 58);
    if (is_lock)
        fprintf(stream, "rgb(%u,%u,240)", 130 + shade / 2, 175 + shade / 2);
    else
        fprintf(stream, "rgb(245,%u,%u)", 130 + shade * 3 / 2, 70 + shade / 2);
}

static struct cell time_cell(double wait)
{
    return spk_time_cell(wait < (double)INT64_MAX ? (uint64_t)wait : INT64_MAX);
}

static void close_box(struct graph *graph, double end)
{
    const struct box *box = &graph->open[--graph->depth];
    const double scale = (WIDTH - 2 * MARGIN) / graph->total;
    const double x = MARGIN + box->start * scale;
    const double width = (end - box->start) * scale;
    const size_t y = HEADING + (graph->height - 1 - graph->depth) * FRAME_HEIGHT;
    const int columns = (int)((width - 2 * PADDING) / COLUMN_WIDTH);
    const double wait = end - box->start;

    if (width < LEAST_WIDTH)
        return;
    char *name = formatted("%.*s", (int)box->length, box->name);
    fprintf(graph->stream, "<g data-start=\"%.0f\" data-wait=\"%.0f\"><title>", box->start, wait);
    put_escaped(graph->stream, name, INT_MAX);
    fprintf(graph->stream,
            ": %s, %.1f%%</title><rect x=\"%.1f\" y=\"%zu\" width=\"%.1f\" height=\"%d\" fill=\"",
            time_cell(wait).text, 100 * wait / graph->total, x, y, width, FRAME_HEIGHT);
    put_colour(graph->stream, name, graph->depth == 0);
    fprintf(graph->stream, "\"/><text x=\"%.1f\" y=\"%zu\">", x + PADDING, y + FRAME_HEIGHT - 4);
    if (columns > 3)
        put_escaped(graph->stream, without_outer_scopes(name, columns), columns);
    fputs("</text></g>\n", graph->stream);
    free(name);
}

/* Keeps the boxes that the line shares with the one before, closes the rest, and opens its own. */
static void add_line(struct graph *graph, const char *name, double start)
{
    size_t depth = 0;

    for (const char *end = name; *end; name = end + 1, depth++) {
        end = strchrnul(name, FOLD);

        const struct box box = {name, (size_t)(end - name), start};
        const struct box *open = &graph->open[depth];
        if (depth < graph->depth && open->length == box.length &&
            memcmp(open->name, name, box.length) == 0)
            continue;
        while (graph->depth > depth)
            close_box(graph, start);
        graph->open[graph->depth++] = box;
    }
    while (graph->depth > depth)
        close_box(graph, start);
}

static void put_heading(const struct graph *graph, const json_t *report, enum role role)
{
    const size_t height = HEADING + graph->height * FRAME_HEIGHT + FOOTER;
    char *program = cleaned(spk_base_name(text_in(report, "program")));

    fprintf(graph->stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
            "viewBox=\"0 0 %d %zu\" font-family=\"monospace\" font-size=\"12\"\n"
            "data-wait=\"%.0f\" data-layout='{\"margin\":%d,\"padding\":%d,\"column\":%g}'>\n"
            "<style>g rect{stroke:white;stroke-width:0.5}g:hover rect{stroke:black}\n"
            ".outside{display:none}.caller{opacity:0.5}.found rect{fill:violet;stroke:violet}\n"
            "input{width:200px;margin-right:8px}</style>\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n"
            "<text x=\"%d\" y=\"22\" font-size=\"15\">",
            WIDTH, height, WIDTH, height, graph->total, MARGIN, PADDING, COLUMN_WIDTH, MARGIN);
    put_escaped(graph->stream, program, 28);
    fprintf(graph->stream, ": %s of waiting, by lock and by the %s's stack",
            time_cell(graph->total).text, role == ROLE_HOLDER ? "holder" : "waiter");
    if (is_sampled(report))
        fprintf(graph->stream, ", sampled %s time%s", spk_count_cell(samples_in(report)).text,
                plural(samples_in(report)));
    fputs("</text>\n", graph->stream);
    free(program);
}

void print_flame_graph(FILE *stream, const json_t *report, enum role role)
{
    size_t count = 0;
    struct folded *lines = fold_stacks(report, role, &count);
    struct graph graph = {.stream = stream};
    double start = 0;

    for (size_t i = 0; i < count; i++) {
        size_t frames = 1;
        for (const char *at = lines[i].frames; *at; at++)
            frames += *at == FOLD;
        graph.height = (size_t)max_u64(graph.height, frames);
        graph.total += (double)lines[i].wait;
    }
    graph.open = allocate(graph.height, sizeof *graph.open);

    put_heading(&graph, report, role);
    for (size_t i = 0; i < count; i++) {
        add_line(&graph, lines[i].frames, start);
        start += (double)lines[i].wait;
    }
    add_line(&graph, "", start);
    fputs("<script><![CDATA[\n", stream);
    for (const char *const *line = flame_graph_script; *line; line++)
        fputs(*line, stream);
    fputs("]]></script>\n</svg>\n", stream);
    free(graph.open);
    free_folded(lines, count);
}
