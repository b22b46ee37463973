/*
 * The table for people, line by line. A process fills these in from its rows, and the command from
 * a report's JSON. Any text may be foreign, and none is NULL. Names are never cut.
 */
#ifndef SPK_PROFILE_TABLE_H
#define SPK_PROFILE_TABLE_H

#include "output.h"

#include <stdbool.h>

struct table_heading {
    const char *program;
    uint64_t process;   /* 0 to leave it out */
    uint64_t processes; /* named instead, if there are several */
    uint64_t waits;
    uint64_t wait;
    uint64_t pending; /* waits in progress */
    uint64_t pending_wait;
    uint64_t elapsed;
    uint64_t samples;
    bool is_sampled; /* from outside, so that some waits were missed */
    bool is_live;
    bool has_rows;
};

void spk_table_heading(struct output *output, const struct table_heading *heading);

struct table_lock {
    size_t rank;
    const char *name;
    const char *kind;
    uint64_t contended;
    uint64_t timeouts;
    uint64_t wait;
    uint64_t p50;
    uint64_t p99;
    uint64_t worst;
    uint64_t pending; /* waits in progress, which the above leave out */
    uint64_t pending_wait;
    uint64_t longest_pending;

    uint64_t count; /* of a family; 0 if unknown */
    uint64_t destroyed;
    const char *hottest; /* member */
    unsigned hottest_percent;

    const char *program; /* "" unless several processes were followed */
    uint64_t process;
    uint64_t processes;

    bool is_sampled; /* and so without percentiles */
    bool is_replaced;
    bool is_spinparks; /* so that the following are known */
    uint64_t spin_wins;
    uint64_t parks;
    uint64_t budget;
};

void spk_table_lock(struct output *output, const struct table_lock *lock);

/* One line below a lock: a heading and a figure, either of which may be "", and then `text`. */
void spk_table_line(struct output *output, const char *heading, const char *figure,
                    const char *text);

/* Such a line for code that has this part of the lock's waiting. */
void spk_table_share(struct output *output, const char *heading, uint64_t part, uint64_t whole,
                     const char *text);

/* Such a line, if anything was left out. */
void spk_table_more(struct output *output, size_t shown, size_t count);

struct table_footer {
    size_t shown; /* rows */
    size_t rows;
    uint64_t wait; /* in all */
    uint64_t dropped_wait;
    uint64_t dropped_waits;
    uint64_t dropped_stacks;
    uint64_t dropped_names;
};

void spk_table_footer(struct output *output, const struct table_footer *footer);

#endif
