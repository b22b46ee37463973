/* Waiting as on AIX, HP-UX and POSIX: the shipped queue, over a system that wakes threads. */
#include "os/queue.c" /* NOLINT(bugprone-suspicious-include): built against the seams */

#include "call.h"

const struct post_traits spk_post_traits = {.reaches_other_processes = POSTS_REACH_PROCESSES,
                                            .shortest_wait =
                                                POSTS_REACH_PROCESSES ? 10 * MILLISECOND : 0};

uint64_t spk_post_self(void)
{
    call_request(REQUEST_SELF);
    return call_ask();
}

bool spk_post_wait(uint64_t self, const volatile uint32_t *cell, uint32_t value,
                   uint64_t nanoseconds)
{
    struct request *request = call_request(REQUEST_BLOCK);

    (void)self;
    request->address = (uintptr_t)cell;
    request->size = sizeof *cell;
    request->change.expected = value;
    nanoseconds = max_u64(nanoseconds, spk_post_traits.shortest_wait);
    return call_sleep(request, time_after(call_history()->clock, nanoseconds)) != OS_REFUSED;
}

bool spk_post(uint64_t thread)
{
    call_request(REQUEST_POST)->change.operand = thread;
    return call_ask() != 0;
}
