/* Reads from a module's .eh_frame how to get from a frame to its caller's. */
#ifndef SPK_PROFILE_FRAME_RULES_H
#define SPK_PROFILE_FRAME_RULES_H

#include <stdbool.h>
#include <stdint.h>

/* DWARF's numbers for the two registers from which compilers compute a frame's address. */
#if defined(__x86_64__)
#define STACK_COLUMN 7
#define FRAME_COLUMN 6
#elif defined(__i386__)
#define STACK_COLUMN 4
#define FRAME_COLUMN 5
#elif defined(__aarch64__)
#define STACK_COLUMN 31
#define FRAME_COLUMN 29
#elif defined(__riscv)
#define STACK_COLUMN 2
#define FRAME_COLUMN 8
#elif defined(__powerpc__)
#define STACK_COLUMN 1
#define FRAME_COLUMN 31
#else /* a stack is only its call site */
#define STACK_COLUMN (-1)
#define FRAME_COLUMN (-1)
#endif

enum base {
    BASE_UNKNOWN,
    BASE_UNCHANGED, /* the value is still in its register */
    BASE_CFA,       /* the canonical frame address, which is the caller's stack pointer */
    BASE_STACK,
    BASE_FRAME
};

/* Three addresses, each a base and an offset. It fits one word, so that it can be cached. */
struct frame_rule {
    signed cfa_offset : 24;
    unsigned cfa_base : 3;
    unsigned cfa_is_stored : 1; /* at that address */
    unsigned is_signal : 1;     /* the caller was interrupted, and made no call */
    unsigned return_base : 3;
    signed return_offset : 14;
    unsigned frame_base : 3;
    signed frame_offset : 15;
};

/* `table` is the module's .eh_frame_hdr. A rule that is absent or too involved has no bases. */
struct frame_rule spk_frame_rule(const void *table, uintptr_t address);

#endif
