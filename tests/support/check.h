/* Assertions for test programs, which exit 0 to pass, 77 to skip and anything else to fail. */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include <stdio.h>
#include <stdlib.h>

#define EXIT_SKIPPED 77

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))

#define CHECK_EQUAL(actual, expected)                                                              \
    check_equal(__FILE__, __LINE__, #actual, (long long)(actual), (long long)(expected))

__attribute__((noreturn)) static inline void check_failed(const char *file, int line,
                                                          const char *condition)
{
    (void)fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    _Exit(1);
}

static inline void check_equal(const char *file, int line, const char *what, long long actual,
                               long long expected)
{
    if (actual != expected) {
        (void)fprintf(stderr, "%s:%d: %s is %lld, not %lld\n", file, line, what, actual, expected);
        _Exit(1);
    }
}

__attribute__((noreturn)) static inline void skip(const char *reason)
{
    (void)fprintf(stderr, "skipped: %s\n", reason);
    _Exit(EXIT_SKIPPED);
}

#endif
