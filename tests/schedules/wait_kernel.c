/* Waiting as with a futex: the machine keeps the queue. */
#include "call.h"

static struct request *queue_request(enum request_kind kind, struct os_queue queue, bool front)
{
    struct request *request = call_request(kind);
    request->address = (uintptr_t)queue.word;
    request->size = sizeof *queue.word;
    request->shared = queue.shared;
    request->front = front;
    return request;
}

enum os_wait_result spk_os_wait(struct os_queue queue, uint32_t expected, bool at_front,
                                uint64_t deadline)
{
    struct request *request = queue_request(REQUEST_WAIT, queue, at_front);
    request->change.expected = expected;
    return call_sleep(request, deadline);
}

bool spk_os_wake_all(struct os_queue queue)
{
    queue_request(REQUEST_WAKE_ALL, queue, false);
    return call_ask() != 0;
}

bool spk_os_sees_all_sleepers(struct os_queue queue)
{
    (void)queue;
    return true;
}

bool spk_os_wake(struct os_queue queue, bool front_first)
{
    queue_request(REQUEST_WAKE, queue, front_first);
    return call_ask() != 0;
}
