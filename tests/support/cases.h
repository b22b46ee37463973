/*
 * Named cases in one program. `PROGRAM NAME` runs one; `PROGRAM` runs each in a process of its own.
 * Meson finds the names by reading the source, so TEST(name) must have its line to itself.
 */
#ifndef TESTS_CASES_H
#define TESTS_CASES_H

#include "check.h"

struct test_case {
    const char *name;
    void (*run)(void);
    struct test_case *next;
};

void register_case(struct test_case *added);

#define TEST(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        static struct test_case entry = {#name, name, NULL};                                       \
        register_case(&entry);                                                                     \
    }                                                                                              \
    static void name(void)

#endif
