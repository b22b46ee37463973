/* Reads and makes the values of a report, which the command keeps as Jansson's tree. */
#ifndef SPK_COMMAND_FIELDS_H
#define SPK_COMMAND_FIELDS_H

#include "profile/format/recording.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

#define LARGEST_REPORT (256U << 20) /* bytes */

/* In ASCII, no name can steer a terminal that shows the file. */
#define REPORT_STYLE (JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15))

/* A field that is absent or null reads as "" or 0. */
const char *text_in(const json_t *object, const char *field);
uint64_t number_in(const json_t *object, const char *field);

static inline bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Empty text and address 0 become null, and bytes that are not UTF-8 become U+FFFD. */
json_t *new_text(const char *text);
json_t *new_address(uint64_t address);
json_t *new_number(uint64_t number);

/* Objects by one of their numbers, greatest first. Equal ones keep their order. */
void sort_by(json_t *array, const char *field);

/* Whether `spinpark record` made it. A program's own report has call sites only. */
bool knows_holders(const json_t *report);

/* Whether the lock was left to libc, and only watched. */
bool is_libcs(const json_t *lock);

/* Of a lock or of the totals, with the waits that timed out. */
uint64_t waits_of(const json_t *counts);

/* The waits in progress, unless the lock is sampled, and has them in its figures already. */
const json_t *uncounted_waits_of(const json_t *lock);

/* Of a lock: the time of the waits that had not ended, and that with all the others. */
uint64_t pending_wait_of(const json_t *lock);
uint64_t whole_wait_of(const json_t *lock);

/* The share of its worst member, if it stands for several. */
unsigned hottest_percent_of(const json_t *lock);

/* The stack that initialised a lock, if the lock has no name to be known by. Otherwise NULL. */
const json_t *origin_if_nameless(const json_t *lock);

/* A new array of objects with "wait_ns" and "stack", those of waits in progress too. */
json_t *stacks_of(const json_t *lock, enum role role);

/* Returns false, with errno set, if a write fails. */
bool print_json(FILE *stream, const json_t *report);

#endif
