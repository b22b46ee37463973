/* Seccomp filters on the calling thread and its offspring. Skips the test where there are none. */
#ifndef TESTS_SANDBOX_H
#define TESTS_SANDBOX_H

#include "check.h"

#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* The kernel's definitions, spelt out because musl ships no kernel headers. */
#define SANDBOX_KILL        0x80000000U
#define SANDBOX_TRAP        0x00030000U
#define SANDBOX_FAIL(error) (0x00050000U | (uint32_t)(error))
#define SANDBOX_ALLOW       0x7fff0000U

/* A preload notices a filter that comes through prctl(). A test may name libc's own instead. */
#ifndef SANDBOX_PRCTL
#define SANDBOX_PRCTL prctl
#endif

static inline void sandbox_calls(const long *calls, size_t count, uint32_t verdict,
                                 uint32_t verdict_on_others)
{
    enum {
        LOAD_WORD = 0x20,
        JUMP_IF_EQUAL = 0x15,
        RETURN = 0x06,
        MODE_FILTER = 2,
        MOST_CALLS = 24
    };
    struct instruction {
        uint16_t code;
        uint8_t if_true, if_false;
        uint32_t operand;
    } filter[MOST_CALLS + 3] = {{LOAD_WORD, 0, 0, 0}};
    const struct {
        unsigned short length;
        const struct instruction *filter;
    } program = {(unsigned short)(count + 3), filter};

    CHECK(count <= MOST_CALLS);
    for (size_t i = 0; i < count; i++)
        filter[i + 1] =
            (struct instruction){JUMP_IF_EQUAL, (uint8_t)(count - i), 0, (uint32_t)calls[i]};
    filter[count + 1] = (struct instruction){RETURN, 0, 0, verdict_on_others};
    filter[count + 2] = (struct instruction){RETURN, 0, 0, verdict};

    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) != 0 ||
        SANDBOX_PRCTL(PR_SET_SECCOMP, (long)MODE_FILTER, &program, 0L, 0L) != 0)
        skip("seccomp filters are not available");
}

static inline void sandbox(long call, uint32_t verdict, uint32_t verdict_on_others)
{
    sandbox_calls(&call, 1, verdict, verdict_on_others);
}

#endif
