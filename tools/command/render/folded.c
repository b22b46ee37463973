#include "folded.h"

#include "../common.h"
#include "culprits.h"
#include "names.h"

#include <inttypes.h>
#include <stdlib.h>

/* Frees the name. */
static void put_name(FILE *line, char *name)
{
    for (char *at = name; (at = strchr(at, FOLD));)
        *at = ':';
    fputs(*name ? name : "?", line);
    free(name);
}

static char *fold(const char *lock, const json_t *stack)
{
    char *frames = NULL;
    size_t length = 0;
    FILE *line = open_text(&frames, &length);

    put_name(line, formatted("%s", lock));
    if (json_array_size(stack) == 0)
        fprintf(line, "%c(not seen)", FOLD);
    for (size_t i = json_array_size(stack); i-- > 0;) {
        fputc(FOLD, line);
        put_name(line, function_name(json_array_get(stack, i)));
    }
    close_text(line);
    return frames;
}

/* The separator sorts before any other byte, so that stacks with the same start are adjacent. */
static int rank_of(char byte)
{
    return byte == FOLD ? 1 : (unsigned char)byte;
}

static int frame_by_frame(const void *first, const void *second)
{
    const char *a = ((const struct folded *)first)->frames;
    const char *b = ((const struct folded *)second)->frames;

    for (; *a && *a == *b; a++)
        b++;
    return rank_of(*a) - rank_of(*b);
}

struct folded *fold_stacks(const json_t *report, enum role role, size_t *count)
{
    const json_t *locks = json_object_get(report, "locks");
    json_t *waits = json_object(); /* by folded stack */

    for (size_t i = 0; i < json_array_size(locks); i++) {
        const json_t *lock = json_array_get(locks, i);
        json_t *stacks = stacks_of(lock, role);
        char *key = lock_key(lock, false);

        for (size_t j = 0; j < json_array_size(stacks); j++) {
            const json_t *each = json_array_get(stacks, j);
            char *frames = fold(key, json_object_get(each, "stack"));
            const uint64_t wait = number_in(waits, frames) + number_in(each, "wait_ns");

            if (wait > 0)
                json_object_set_new(waits, frames, new_number(wait));
            free(frames);
        }
        free(key);
        json_decref(stacks);
    }

    struct folded *lines = allocate(json_object_size(waits), sizeof *lines);
    *count = 0;
    for (void *at = json_object_iter(waits); at; at = json_object_iter_next(waits, at)) {
        const char *frames = json_object_iter_key(at);
        lines[(*count)++] = (struct folded){formatted("%s", frames), number_in(waits, frames)};
    }
    json_decref(waits);
    qsort(lines, *count, sizeof *lines, frame_by_frame);
    return lines;
}

void free_folded(struct folded *lines, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(lines[i].frames);
    free(lines);
}

void print_folded(FILE *stream, const json_t *report, enum role role)
{
    size_t count = 0;
    struct folded *lines = fold_stacks(report, role, &count);

    for (size_t i = 0; i < count; i++)
        fprintf(stream, "%s %" PRIu64 "\n", lines[i].frames, lines[i].wait);
    free_folded(lines, count);
}
