/*
 * libc tells a stack's bounds only by locking and allocating. But a thread's descriptor lies at the
 * top of its stack, with a guard page at the bottom, and the kernel's auxiliary data at the top of
 * the first thread's. So the pages that can be read from there down are the thread's own. Each is
 * probed once, and on any other stack each is probed whenever it is needed.
 */
#include "readable.h"

#include "base/arithmetic.h"
#include "os/linux/confine.h"
#include "profile/format/shared.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE        ((uintptr_t)4096) /* or a part of one */
#define DEPTH_BITS  12                /* of a stack, in pages */
#define THREAD_BITS 12

#ifndef SYS_futex
#define SYS_futex SYS_futex_time64
#endif

/* The page number of a stack's top, above the number of pages that are known from there down. */
static uint64_t stacks[1 << THREAD_BITS];

/* Nearly any sandbox allows this call, which libc's locks make. It only compares the word. */
static bool can_read(uintptr_t page)
{
    static const int64_t no_time[2];
    const int saved_errno = errno;
    volatile uint32_t *call = spk_timed_sleep_begin();

    if (!call)
        return false;

    const bool can = syscall(SYS_futex, page, FUTEX_WAIT_PRIVATE, 0x5eed1e55, no_time) == 0 ||
                     errno == EAGAIN || errno == ETIMEDOUT;
    spk_unusual_call_end(call);
    errno = saved_errno;
    return can;
}

bool spk_readable_probe(struct readable *known, uintptr_t address)
{
    const uintptr_t page = address - address % PAGE;

    if (!can_read(page))
        return false;
    *known = (struct readable){page == known->end ? known->start : page, page + PAGE};
    return true;
}

static uintptr_t top_above(uintptr_t stack_pointer)
{
    static uintptr_t first_top;
    const uintptr_t descriptor = (uintptr_t)pthread_self();

    if (descriptor > stack_pointer)
        return descriptor;
    if (!LOAD(first_top))
        STORE(first_top, getauxval(AT_RANDOM));
    return LOAD(first_top);
}

struct readable spk_readable_stack(uintptr_t stack_pointer)
{
    const uintptr_t here = stack_pointer / PAGE;
    const uintptr_t top = top_above(stack_pointer) / PAGE;
    uint64_t *cell = &stacks[hash_bits(top, THREAD_BITS)];
    const uint64_t noted = LOAD(*cell);
    const uintptr_t depth = top - here;
    uintptr_t known = noted >> DEPTH_BITS == top ? (uintptr_t)noted % (1 << DEPTH_BITS) : 0;

    if (known < depth && depth < 1 << DEPTH_BITS) {
        while (known < depth && can_read((top - known - 1) * PAGE))
            known++;
        STORE(*cell, (uint64_t)top << DEPTH_BITS | known);
    }
    return (struct readable){here * PAGE, ((known >= depth ? top : here) + 1) * PAGE};
}
