/* Replaces a function of libc with one that fails the test if a lock call reaches it. */
#ifndef TESTS_REPLACE_H
#define TESTS_REPLACE_H

#include "check.h"

#include <dlfcn.h>
#include <stdbool.h>

static __thread bool in_lock_call;
static int replaced_calls;

typedef long any_function(long, long, long, long, long, long, long);

static any_function *original(const char *name)
{
    if (in_lock_call) {
        in_lock_call = false;
        check_failed(__FILE__, __LINE__, name);
    }
    __atomic_add_fetch(&replaced_calls, 1, __ATOMIC_RELAXED);
    return __extension__(any_function *) dlsym(RTLD_NEXT, name);
}

#define REPLACE(name)                                                                              \
    any_function replaced_##name __asm__(#name);                                                   \
    long replaced_##name(long a, long b, long c, long d, long e, long f, long g)                   \
    {                                                                                              \
        return original(#name)(a, b, c, d, e, f, g);                                               \
    }                                                                                              \
    struct takes_a_semicolon

#endif
