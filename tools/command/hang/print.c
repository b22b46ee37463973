#include "print.h"

#include "../common.h"
#include "../render/fields.h"
#include "../render/names.h"
#include "../render/wrappers.h"
#include "profile/format/cells.h"

#include <inttypes.h>
#include <stdlib.h>

/* The JSON has all of each. */
#define MOST_FINDINGS 10
#define MOST_LOCKS    20
#define MOST_STEPS    20
#define MOST_IDS      4

struct page {
    const json_t *hang;
    const json_t *locks;
    json_t *threads; /* by id */
};

static bool is(const json_t *object, const char *field, const char *text)
{
    return strcmp(text_in(object, field), text) == 0;
}

static bool has(const json_t *object, const char *field)
{
    const json_t *value = json_object_get(object, field);
    return value && !json_is_null(value) && !json_is_false(value);
}

/* Frees the text. */
static void print_after(const char *prefix, char *text)
{
    if (*text)
        printf("%s%s", prefix, text);
    free(text);
}

static void print_rest(size_t count, size_t most, const char *prefix)
{
    if (count > most)
        printf("%sand %zu more; --format=json lists them all\n", prefix, count - most);
}

/* ---- Threads and locks in a sentence ---- */

static struct cell key_of(const json_t *id)
{
    struct cell key;
    (void)snprintf(key.text, sizeof key.text, "%" JSON_INTEGER_FORMAT, json_integer_value(id));
    return key;
}

static const json_t *thread_of(const struct page *page, const json_t *id)
{
    return json_object_get(page->threads, key_of(id).text);
}

static const json_t *lock_awaited_by(const struct page *page, const json_t *thread)
{
    return has(thread, "lock") ? json_array_get(page->locks, number_in(thread, "lock")) : NULL;
}

static void print_id(const struct page *page, const json_t *thread)
{
    printf("%" PRIu64, number_in(thread, "id"));
    if (has(thread, "name")) {
        print_after(" \"", cleaned(text_in(thread, "name")));
        putchar('"');
    }
    if (number_in(thread, "pid") != number_in(page->hang, "pid"))
        printf(" of process %" PRIu64, number_in(thread, "pid"));
}

static void print_thread(const struct page *page, const json_t *id)
{
    fputs("thread ", stdout);
    print_id(page, thread_of(page, id));
}

static void print_threads(const struct page *page, const json_t *ids)
{
    const size_t count = json_array_size(ids);

    if (count == 1) {
        print_thread(page, json_array_get(ids, 0));
        return;
    }
    printf("%zu threads (", count);
    for (size_t i = 0; i < count && i < MOST_IDS; i++) {
        fputs(i ? ", " : "", stdout);
        print_id(page, thread_of(page, json_array_get(ids, i)));
    }
    fputs(count > MOST_IDS ? ", ...)" : ")", stdout);
}

static void print_lock(const json_t *lock)
{
    if (!has(lock, "symbol") && !has(lock, "name"))
        printf("the %s at ", text_in(lock, "kind"));
    print_after("", lock_name(lock));
}

static void print_holder(const struct page *page, const json_t *lock)
{
    const uint64_t holder = number_in(lock, "holder");
    const uint64_t readers = number_in(lock, "readers");

    if (is(lock, "holder_state", "alive")) {
        fputs("held by ", stdout);
        print_thread(page, json_object_get(lock, "holder"));
    } else if (is(lock, "holder_state", "exited")) {
        printf("held by thread %" PRIu64 ", %s", holder,
               has(lock, "shared") ? "which has exited or whose process has died"
                                   : "which has exited");
    } else if (is(lock, "holder_state", "before fork")) {
        printf("held since before a fork by the parent's thread %" PRIu64, holder);
    } else if (is(lock, "holder_state", "not dumped")) {
        fputs("whose memory is not in the core file (see coredump_filter in core(5))", stdout);
    } else if (holder) {
        printf("held by thread %" PRIu64
               " of a process that cannot be seen, cannot be told apart, or has unmapped it",
               holder);
    } else if (readers) {
        printf("held by %" PRIu64 " reader%s, and readers are not recorded", readers,
               plural(readers));
    } else {
        fputs("with no holder recorded", stdout);
    }
}

/* Such as "waiting for ledger" or "blocked in read on /dev/tty". */
static void print_activity(const struct page *page, const json_t *thread)
{
    const json_t *lock = lock_awaited_by(page, thread);
    const bool is_stopped = is(thread, "state", "stopped");

    if (is_stopped)
        fputs(has(thread, "call") || has(thread, "waits_for") ? "stopped, and " : "stopped",
              stdout);
    if (lock && is(lock, "kind", "thread") && is(lock, "holder_state", "alive")) {
        fputs("waiting to join ", stdout);
        print_thread(page, json_object_get(lock, "holder"));
    } else if (lock && !is(lock, "kind", "thread")) {
        fputs("waiting for ", stdout);
        print_lock(lock);
    } else if (has(thread, "waits_for")) {
        printf("waiting for a %s", text_in(thread, "waits_for"));
    } else if (has(thread, "call")) {
        print_after("blocked in ", cleaned(text_in(thread, "call")));
        print_after(" on ", cleaned(text_in(thread, "file")));
    } else if (!is_stopped) {
        fputs(text_in(thread, "state"), stdout);
    }
    if (has(thread, "has_timeout"))
        fputs(" with a timeout", stdout);
}

/* ---- The verdict ---- */

static void print_headline(const struct page *page, const json_t *finding, const json_t *last)
{
    const size_t length = json_array_size(json_object_get(finding, "threads"));
    const uint64_t held_up = number_in(finding, "held_up");
    const json_t *holder = thread_of(page, json_object_get(last, "holder"));

    if (is(finding, "verdict", "deadlock") && length == 1) {
        fputs("Deadlock: a thread waits for itself", stdout);
    } else if (is(finding, "verdict", "deadlock")) {
        printf("Deadlock: %zu threads wait for each other", length);
    } else if (has(finding, "cycle")) {
        fputs(is(finding, "verdict", "blocked")
                  ? "Blocked: the waits form a cycle, which a timeout will break"
                  : "Running: these locks changed hands while they were looked at",
              stdout);
    } else if (is(finding, "verdict", "abandoned")) {
        fputs("Abandoned: nobody is left to unlock ", stdout);
        print_lock(last);
    } else if (holder && !is(finding, "verdict", "unknown")) {
        fputs(is(finding, "verdict", "blocked") ? "Blocked: " : "Running: ", stdout);
        print_thread(page, json_object_get(last, "holder"));
        printf(" holds up %" PRIu64 " thread%s, and is ", held_up, plural(held_up));
        print_activity(page, holder);
    } else {
        printf("Waiting: %" PRIu64 " thread%s held up by ", held_up,
               held_up == 1 ? " is" : "s are");
        print_lock(last);
        fputs(", whose holder is not known", stdout);
    }
    puts(".");
}

static void print_finding(const struct page *page, const json_t *finding)
{
    const json_t *ids = json_object_get(finding, "threads");
    const size_t count = json_array_size(ids);

    print_headline(page, finding,
                   lock_awaited_by(page, thread_of(page, json_array_get(ids, count - 1))));
    for (size_t i = 0; i < count && i < MOST_STEPS; i++) {
        const json_t *thread = thread_of(page, json_array_get(ids, i));
        const json_t *lock = lock_awaited_by(page, thread);

        fputs("  ", stdout);
        print_thread(page, json_array_get(ids, i));
        fputs(" is ", stdout);
        print_activity(page, thread);
        if (!is(lock, "kind", "thread")) {
            fputs(", ", stdout);
            print_holder(page, lock);
        }
        putchar('\n');
    }
    print_rest(count, MOST_STEPS, "  ");
}

static void print_verdict(const struct page *page)
{
    const json_t *findings = json_object_get(page->hang, "findings");
    size_t unsure = 0;

    for (size_t i = 0; i < json_array_size(findings) && i < MOST_FINDINGS; i++)
        print_finding(page, json_array_get(findings, i));
    print_rest(json_array_size(findings), MOST_FINDINGS, "");
    if (json_array_size(findings) > 0)
        return;

    puts("Nobody waits for a lock.");
    for (size_t i = 0; i < json_array_size(page->locks); i++)
        if (!is(json_array_get(page->locks, i), "kind", "thread"))
            unsure += json_array_size(json_object_get(json_array_get(page->locks, i), "waiters"));
    if (unsure)
        printf("  But %zu thread%s for a semaphore or a bare futex, which may serve as one.\n",
               unsure, unsure == 1 ? " waits" : "s wait");
}

/* ---- Locks ---- */

static void print_locks(const struct page *page)
{
    size_t count = 0;

    for (size_t i = 0; i < json_array_size(page->locks); i++) {
        const json_t *lock = json_array_get(page->locks, i);

        if (is(lock, "kind", "thread") || count++ >= MOST_LOCKS)
            continue;
        print_after(count == 1 ? "\n" : "", lock_name(lock));
        printf(": %s%s%s, ", text_in(lock, "variety"), has(lock, "variety") ? " " : "",
               text_in(lock, "kind"));
        print_holder(page, lock);
        fputs("\n  awaited by ", stdout);
        print_threads(page, json_object_get(lock, "waiters"));
        putchar('\n');
    }
    print_rest(count, MOST_LOCKS, "");
}

/* ---- Stacks ---- */

static bool is_nameless_in_libc(const json_t *frame)
{
    const char *module = spk_base_name(text_in(frame, "module"));
    return !has(frame, "function") &&
           (starts_with(module, "libc.so") || starts_with(module, "libstdc++.so"));
}

/* libc's insides, and what starts a program, tell nothing. */
static bool is_worth_showing(const json_t *frame)
{
    return !is_nameless_in_libc(frame) && !is(frame, "function", "_start") &&
           !is(frame, "function", "__libc_start_main");
}

static bool is_librarys(const json_t *frame)
{
    const char *file = text_in(frame, "file");

    if (starts_with(spk_base_name(text_in(frame, "module")), "libspinpark"))
        return true;
    if (!*file)
        return is_library_frame(frame) || is_nameless_in_libc(frame);
    return (strstr(file, "/include/") && strstr(file, "/c++/")) || starts_with(file, "/rustc/") ||
           starts_with(file, "library/");
}

/* Of a run of frames in the C++ library, Rust's or spinpark's, only the program's call tells. */
static bool is_inside_library(const json_t *frame, const json_t *caller)
{
    return caller && is_librarys(frame) && is_librarys(caller);
}

static void print_stack(const json_t *stack)
{
    if (json_array_size(stack) == 0)
        puts("    (its stack could not be copied)");
    for (size_t i = 0; i < json_array_size(stack); i++) {
        const json_t *frame = json_array_get(stack, i);

        if ((!is_worth_showing(frame) && json_array_size(stack) > 1) ||
            (i > 0 && is_inside_library(frame, json_array_get(stack, i + 1))))
            continue;
        print_after("    ", function_name(frame));
        print_after("  ", source_position(frame));
        putchar('\n');
    }
}

/* Of a group's threads, "like" keeps what they all have in common. */
static void add_to_group(json_t *groups, json_t *thread)
{
    static const char *const details[] = {"lock", "file", "has_timeout"};
    char *key = formatted("%" PRIu64 " %s %s %s", number_in(thread, "stack"),
                          text_in(thread, "state"), text_in(thread, "waits_for"),
                          has(thread, "waits_for") ? "" : text_in(thread, "call"));

    if (!json_object_get(groups, key))
        json_object_set_new(groups, key, json_pack("{so s[]}", "like", json_copy(thread), "ids"));

    const json_t *group = json_object_get(groups, key);
    json_t *like = json_object_get(group, "like");
    for (size_t i = 0; i < sizeof details / sizeof *details; i++)
        if (!json_equal(json_object_get(like, details[i]), json_object_get(thread, details[i])))
            json_object_del(like, details[i]);
    json_array_append(json_object_get(group, "ids"), json_object_get(thread, "id"));
    free(key);
}

static void print_stacks(const struct page *page)
{
    const json_t *threads = json_object_get(page->hang, "threads");
    json_t *groups = json_object();

    for (size_t i = 0; i < json_array_size(threads); i++)
        add_to_group(groups, json_array_get(threads, i));
    putchar('\n');
    for (void *at = json_object_iter(groups); at; at = json_object_iter_next(groups, at)) {
        const json_t *like = json_object_get(json_object_iter_value(at), "like");

        print_threads(page, json_object_get(json_object_iter_value(at), "ids"));
        fputs(", ", stdout);
        print_activity(page, like);
        putchar('\n');
        print_stack(
            json_array_get(json_object_get(page->hang, "stacks"), number_in(like, "stack")));
    }
    json_decref(groups);
}

void print_hang(const json_t *hang)
{
    const struct page page = {hang, json_object_get(hang, "locks"), json_object()};
    const json_t *threads = json_object_get(hang, "threads");
    const json_t *notes = json_object_get(hang, "notes");

    for (size_t i = 0; i < json_array_size(threads); i++) {
        json_t *thread = json_array_get(threads, i);
        json_object_set(page.threads, key_of(json_object_get(thread, "id")).text, thread);
    }
    print_verdict(&page);
    print_locks(&page);
    print_stacks(&page);
    for (size_t i = 0; i < json_array_size(notes); i++) {
        print_after(i ? "note: " : "\nnote: ",
                    cleaned(json_string_value(json_array_get(notes, i))));
        putchar('\n');
    }
    json_decref(page.threads);
}
