/* Seccomp filters on the calling thread and those it starts. Skips the test where there are none.
 */
#ifndef TESTS_SANDBOX_H
#define TESTS_SANDBOX_H

#include "check.h"

#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* The kernel's definitions, spelt out because musl ships no kernel headers. */
#define SANDBOX_KILL        0x80000000U
#define SANDBOX_FAIL(error) (0x00050000U | (uint32_t)(error))
#define SANDBOX_ALLOW       0x7fff0000U

static inline void sandbox(long call, uint32_t verdict, uint32_t verdict_on_others)
{
    enum {
        LOAD_WORD = 0x20,
        JUMP_IF_EQUAL = 0x15,
        RETURN = 0x06,
        MODE_FILTER = 2
    };
    const struct instruction {
        uint16_t code;
        uint8_t if_true, if_false;
        uint32_t operand;
    } filter[] = {{LOAD_WORD, 0, 0, 0},
                  {JUMP_IF_EQUAL, 0, 1, (uint32_t)call},
                  {RETURN, 0, 0, verdict},
                  {RETURN, 0, 0, verdict_on_others}};
    const struct {
        unsigned short length;
        const struct instruction *filter;
    } program = {sizeof filter / sizeof *filter, filter};

    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) != 0 ||
        prctl(PR_SET_SECCOMP, (long)MODE_FILTER, &program, 0L, 0L) != 0)
        skip("seccomp filters are not available");
}

#endif
