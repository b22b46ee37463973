/* The CPU and system seams, as requests to the machine. Outside a call they act at once. */
#include "call.h"
#include "memory.h"
#include "os/copies.h"
#include "setup.h"

/* A loop that polls for longer than this is waiting for another thread, so it becomes a sleep. */
#define MOST_POLLS  4
#define MOST_PAUSES 1000

static struct request *access_request(enum request_kind kind, const volatile void *cell,
                                      size_t size)
{
    struct request *request = call_request(kind);
    request->address = (uintptr_t)cell;
    request->size = (unsigned)size;
    return request;
}

uint64_t seam_load(const volatile void *cell, size_t size)
{
    if (!call_is_running() || memory_is_constant((uintptr_t)cell))
        return memory_peek((uintptr_t)cell, (unsigned)size);
    access_request(REQUEST_LOAD, cell, size);
    return call_ask();
}

void seam_store(volatile void *cell, size_t size, uint64_t value, enum seam_order order)
{
    if (!call_is_running()) {
        seam_poke(cell, size, value);
        return;
    }
    if (target_ignores_writes((uintptr_t)cell))
        return;
    struct request *request = access_request(REQUEST_STORE, cell, size);
    request->change.operand = value;
    request->change.order = order;
    call_ask();
}

uint64_t seam_update(volatile void *cell, size_t size, const struct seam_change *change)
{
    if (!call_is_running()) {
        const uint64_t old = seam_peek(cell, size);
        seam_poke(cell, size, seam_changed(old, change));
        return old;
    }
    access_request(REQUEST_UPDATE, cell, size)->change = *change;
    return call_ask();
}

uint64_t seam_update_unlocked(volatile void *cell, size_t size, const struct seam_change *change)
{
    if (is_weakly_ordered()) /* such CPUs have no unlocked release */
        return seam_update(cell, size, change);
    access_request(REQUEST_UNLOCKED_UPDATE, cell, size)->change = *change;
    return call_ask();
}

void seam_prefetch_for_write(const volatile void *cell)
{
    (void)cell;
}

void seam_fence(void)
{
    if (call_is_running()) {
        call_request(REQUEST_FENCE);
        call_ask();
    }
}

void seam_light_fence(void)
{
    if (call_is_running()) {
        call_request(REQUEST_LIGHT_FENCE);
        call_ask();
    }
}

void seam_relax(void)
{
    struct history *history = call_history();
    history->has_polled = true;
    if (++history->pauses > MOST_PAUSES || history->polls >= MOST_POLLS)
        spk_os_sleep(MILLISECOND);
}

uint64_t spk_os_now(void)
{
    if (!call_is_running())
        return CLOCK_START;

    struct history *history = call_history();
    if (history->pauses) {
        history->pauses = 0;
        history->polls++;
        history->clock += CLOCK_POLL;
    }
    call_request(REQUEST_CLOCK);
    const uint64_t answer = call_ask();
    if (answer == CLOCK_STALLED)
        history->clock += CLOCK_STALL;
    else if (answer == CLOCK_AT_DEADLINE)
        history->clock = max_u64(history->clock, CLOCK_DEADLINE);
    return history->clock;
}

enum os_wait_result call_sleep(struct request *request, uint64_t deadline)
{
    struct history *history = call_history();

    request->deadline = deadline;
    history->polls = history->pauses = 0;
    const enum os_wait_result result = (enum os_wait_result)call_ask();
    history->has_slept = true;
    history->timeouts += result == OS_EXPIRED;
    if (result == OS_EXPIRED)
        history->clock = max_u64(history->clock, deadline);
    return result;
}

bool spk_os_joins_copies(void)
{
    return true;
}

bool spk_os_visit_copies(copy_visitor *visit)
{
    (void)visit;
    return true;
}

/* No scenario runs during a fork. */
uint32_t spk_os_process_id(void)
{
    return 0;
}

bool spk_os_is_only_thread(void)
{
    return false;
}

void spk_os_sleep(uint64_t nanoseconds)
{
    call_sleep(call_request(REQUEST_SLEEP), time_after(call_history()->clock, nanoseconds));
}
