/* One report's contents: the waits for spinpark's own locks, merged and named. Never calls malloc.
 */
#ifndef SPK_PROFILE_SNAPSHOT_H
#define SPK_PROFILE_SNAPSHOT_H

#include "profile/format/rows.h"
#include "profile/format/save.h"
#include "symbols.h"

/* Whose report it is. */
struct reporter {
    struct recording *recording;
    uint32_t process;
    uint32_t program; /* a module */
    uint64_t began;
};

struct snapshot {
    struct reporter reporter;
    const struct recording *copy;
    uint64_t elapsed;
    uint64_t processes; /* that have waited */
    uint64_t pending;   /* waits in progress */
    uint64_t pending_wait;
    struct rows rows;
    struct symbols symbols;
    struct arena arena;
};

/* Of the reporter's process, or of all. Returns 0 or an error number. Either way, release it. */
int spk_snapshot_take(struct snapshot *snapshot, struct reporter reporter, bool is_of_all);

static inline void snapshot_release(struct snapshot *snapshot)
{
    arena_free(&snapshot->arena);
}

static inline const char *path_at(const struct snapshot *snapshot, place_t place)
{
    return snapshot->copy->modules[module_at(place)].path;
}

/* The variable that holds all of a row's locks, if there is one. */
static inline struct symbol variable_of(const struct snapshot *snapshot, const struct row *row)
{
    struct symbol symbol = spk_symbol_at(&snapshot->symbols, row->hottest->place);

    for (size_t i = 0; !row->lock.place && i < row->member_count; i++) {
        const struct symbol other = spk_symbol_at(&snapshot->symbols, row->members[i].lock->place);
        if (other.place - other.offset != symbol.place - symbol.offset)
            return (struct symbol){0, 0, ""};
    }
    symbol.offset = row->lock.place ? symbol.offset : 0;
    return symbol;
}

/* The two forms of a snapshot. */
report_writer spk_put_table;
report_writer spk_put_json;

#endif
