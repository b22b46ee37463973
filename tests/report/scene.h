/* Scripted waits, and questions about the reports that they leave in a directory of their own. */
#ifndef TESTS_REPORT_SCENE_H
#define TESTS_REPORT_SCENE_H

#include "cases.h"
#include "crowd.h"

#define OWN_FRAME __attribute__((noinline))

/* Defines a function that takes a lock from a call site that only it has. */
#define CALLER(name)                                                                               \
    static OWN_FRAME int name(spinpark_t *lock)                                                    \
    {                                                                                              \
        CHECK_EQUAL(spinpark_lock(lock), 0);                                                       \
        return 0;                                                                                  \
    }

/* Moves to an empty directory that lasts as long as the case, and starts recording. */
void begin_scene(void);

/* One wait of another thread's in `caller`, which parks and lasts at least `length`. */
void stage_wait(spinpark_t *lock, int (*caller)(spinpark_t *), uint64_t length);

/* One wait that needs no thread: it times out on a lock that this thread takes for the purpose. */
void stage_timeout(spinpark_t *lock);

/* Runs a formatted shell command, and returns whether it succeeded. */
bool shell(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Whether a formatted jq expression is true of a file. */
bool is_true_of(const char *file, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Writes a report, and checks a formatted jq expression against it. */
#define EXPECT(...)                                                                                \
    (CHECK_EQUAL(spinpark_report("now.json"), 0),                                                  \
     CHECK(is_true_of("now.json", __VA_ARGS__) || !shell("head -c 4000 now.json >&2")))

#define FITS_100_COLUMNS "[ \"$(LC_ALL=C.UTF-8 wc -L <%s)\" -le 100 ]"

/* With no wait in progress, the report's totals and the sum of its locks are spinpark_stats(). */
void expect_agreement(void);

/* Sends descriptor 2 to the file "errors" until the next call. */
void divert_errors(void);

#endif
