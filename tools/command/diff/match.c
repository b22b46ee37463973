/*
 * Addresses change with every run, and lines and offsets with every build. A cure may also rename a
 * lock or split it, and each release has grouped locks into rows in its own way. So rows are joined
 * by clues, from the strongest to the weakest. All but the first clue join only rows that have no
 * counterpart yet, so that a weak clue never blurs two locks that a strong one has told apart.
 */
#include "match.h"

#include "../common.h"
#include "../render/culprits.h"
#include "../render/names.h"
#include "profile/format/cells.h"

#include <stdlib.h>

/* A label is a lock's name, or its variable, or the function that initialised it. */
enum clue {
    LABEL_AND_LINE,     /* which also gathers a family's rows within one report */
    LABEL_AND_FUNCTION, /* after a rebuild */
    LABEL,              /* after the code around the lock was rewritten */
    FUNCTION,           /* after the lock was renamed, split or moved */
    CALL_SITE_FUNCTION, /* against a program's own report, which has no stacks */
    MODULE,             /* after a rebuild of code that has no symbols */
    CLUES
};

#define BOTH_SIDES ((1U << SIDES) - 1)

/* The rows of a match form a tree, of which the root speaks for all. */
struct row {
    json_t *lock;
    json_t *clues[CLUES]; /* sets of strings */
    size_t parent;
    unsigned sides; /* a bit for each report that the tree has rows of */
    bool is_sure;
};

/* ---- Clues ---- */

/* Frees the clue. */
static void note(struct row *row, enum clue kind, char *clue)
{
    json_object_set_new_nocheck(row->clues[kind], clue, json_true());
    free(clue);
}

static char *label_of(const json_t *lock)
{
    const json_t *origin = origin_if_nameless(lock);

    if (origin)
        return function_name(json_array_get(origin, first_telling_frame(lock, origin)));
    return *text_in(lock, "name") ? cleaned(text_in(lock, "name"))
                                  : demangled(text_in(lock, "symbol"));
}

static void note_frame(struct row *row, const char *label, const json_t *frame, enum role role)
{
    char *function = function_name(frame);
    char *position = source_position(frame);

    /* One closing brace may release several locks, so a holder's line is no proof. */
    if (role == ROLE_WAITER)
        note(row, LABEL_AND_LINE, formatted("%s\n%s\n%s", label, function, position));
    note(row, LABEL_AND_FUNCTION, formatted("%s\n%s", label, function));
    note(row, FUNCTION, formatted("%s", function));
    if (!*text_in(frame, "function"))
        note(row, MODULE, cleaned(spk_base_name(text_in(frame, "module"))));
    free(position);
    free(function);
}

static struct row new_row(json_t *lock, size_t index, enum side side, bool both_have_stacks)
{
    struct row row = {.lock = lock, .parent = index, .sides = 1U << side};
    const json_t *sites = json_object_get(lock, "sites");
    char *label = label_of(lock);

    for (int kind = 0; kind < CLUES; kind++)
        row.clues[kind] = json_object();
    if (*text_in(lock, "name"))
        note(&row, LABEL_AND_LINE, formatted("%s", label));
    if (*label)
        note(&row, LABEL, formatted("%s", label));
    for (enum role role = 0; role < ROLES; role++) {
        json_t *culprits = find_culprits(lock, role);

        for (size_t i = 0; i < json_array_size(culprits); i++)
            if (culprit_frame(json_array_get(culprits, i)))
                note_frame(&row, label, culprit_frame(json_array_get(culprits, i)), role);
        json_decref(culprits);
    }
    for (size_t i = 0; !both_have_stacks && i < json_array_size(sites); i++)
        note(&row, CALL_SITE_FUNCTION, function_name(json_array_get(sites, i)));
    free(label);
    return row;
}

/* ---- Joining ---- */

static size_t root_of(struct row *rows, size_t index)
{
    while (rows[index].parent != index)
        index = rows[index].parent = rows[rows[index].parent].parent;
    return index;
}

static void join(struct row *rows, const json_t *indexes)
{
    const size_t first = root_of(rows, (size_t)json_integer_value(json_array_get(indexes, 0)));

    for (size_t i = 1; i < json_array_size(indexes); i++) {
        const size_t other = root_of(rows, (size_t)json_integer_value(json_array_get(indexes, i)));
        rows[other].parent = first;
        rows[first].sides |= rows[other].sides;
    }
}

static unsigned sides_of(struct row *rows, const json_t *indexes)
{
    unsigned sides = 0;

    for (size_t i = 0; i < json_array_size(indexes); i++)
        sides |= rows[root_of(rows, (size_t)json_integer_value(json_array_get(indexes, i)))].sides;
    return sides;
}

static void join_by(struct row *rows, size_t count, enum clue kind)
{
    json_t *rows_by_clue = json_object();
    const char *clue;
    json_t *value;

    for (size_t i = 0; i < count; i++) {
        if (rows[root_of(rows, i)].sides == BOTH_SIDES)
            continue;
        json_object_foreach(rows[i].clues[kind], clue, value)
        {
            if (!json_object_get(rows_by_clue, clue))
                json_object_set_new_nocheck(rows_by_clue, clue, json_array());
            json_array_append_new(json_object_get(rows_by_clue, clue), new_number(i));
        }
    }
    json_object_foreach(rows_by_clue, clue,
                        value) if (kind == LABEL_AND_LINE || sides_of(rows, value) == BOTH_SIDES)
        join(rows, value);
    json_decref(rows_by_clue);
}

struct match *match_locks(json_t *const reports[SIDES], size_t *count)
{
    const json_t *locks[SIDES] = {json_object_get(reports[OLD], "locks"),
                                  json_object_get(reports[NEW], "locks")};
    const bool both_have_stacks = knows_holders(reports[OLD]) && knows_holders(reports[NEW]);
    const size_t old_rows = json_array_size(locks[OLD]);
    const size_t total = old_rows + json_array_size(locks[NEW]);
    struct row *rows = allocate(total, sizeof *rows);
    struct match *matches = allocate(total, sizeof *matches);

    for (size_t i = 0; i < total; i++) {
        const enum side side = i < old_rows ? OLD : NEW;
        rows[i] = new_row(json_array_get(locks[side], side == OLD ? i : i - old_rows), i, side,
                          both_have_stacks);
    }
    for (enum clue kind = 0; kind < CLUES; kind++) {
        join_by(rows, total, kind);
        for (size_t i = 0; kind == LABEL_AND_FUNCTION && i < total; i++)
            rows[i].is_sure = rows[root_of(rows, i)].sides == BOTH_SIDES;
    }

    for (size_t i = 0; i < total; i++) {
        struct match *match = &matches[root_of(rows, i)];

        if (!match->rows[OLD])
            *match = (struct match){{json_array(), json_array()}, rows[i].is_sure};
        json_array_append(match->rows[i < old_rows ? OLD : NEW], rows[i].lock);
        for (int kind = 0; kind < CLUES; kind++)
            json_decref(rows[i].clues[kind]);
    }
    free(rows);
    *count = 0;
    for (size_t i = 0; i < total; i++)
        if (matches[i].rows[OLD])
            matches[(*count)++] = matches[i];
    return matches;
}
