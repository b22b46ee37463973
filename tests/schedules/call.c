#include "call.h"

#include "check.h"
#include "fiber.h"
#include "hash.h"
#include "memory.h"

#define STACK_SIZE 4096
#define INDEX_BITS 18

/* Every call runs here in turn. From the stack pointer to the end is all that a call knows. */
static struct {
    char stack[STACK_SIZE];
    struct request request;
    struct history history;
    call_function *function;
    void *lock;
} stage __attribute__((aligned(16)));

static struct fiber machine, fiber;
static bool running;
static uint64_t latest_answer;

struct point *call_points;
static uint32_t points = 1;

/* A list is what follows one point, by answer, or the points that share a hash. */
static struct edge {
    uint64_t key;
    point_id to;
    uint32_t previous;
} * edges;
static uint32_t edge_count = 1;
static uint32_t by_hash[1 << INDEX_BITS];
static uint32_t beginnings;

static void *with_room_at(void *array, uint32_t index, size_t size)
{
    if (index & (index - 1))
        return array;
    array = realloc(array, 2 * size * index);
    CHECK(array);
    return array;
}

static point_id find(uint32_t list, uint64_t key)
{
    while (list && edges[list].key != key)
        list = edges[list].previous;
    return list ? edges[list].to : 0;
}

static point_id add(uint32_t *list, uint64_t key, point_id to)
{
    edges = with_room_at(edges, edge_count, sizeof *edges);
    edges[edge_count] = (struct edge){key, to, *list};
    *list = edge_count++;
    return to;
}

static point_id run_to_next_point(void)
{
    running = true;
    fiber_switch(&machine, &fiber);
    running = false;
    CHECK((char *)fiber.stack_pointer > stage.stack + STACK_SIZE / 4);

    const size_t size = (size_t)((char *)(&stage + 1) - (char *)fiber.stack_pointer);
    const uint64_t hash = hash_bytes(fiber.stack_pointer, size);
    uint32_t *list = &by_hash[hash >> (64 - INDEX_BITS)];
    const point_id known = find(*list, hash);
    if (known)
        return known;

    void *stack = malloc(size);
    CHECK(stack);
    memcpy(stack, fiber.stack_pointer, size);
    call_points = with_room_at(call_points, points, sizeof *call_points);
    call_points[points] = (struct point){stage.request, stage.history, NO_CELL, 0, size, stack};
    return add(list, hash, points++);
}

static void run_function(void)
{
    const int result = stage.function(stage.lock);
    call_request(REQUEST_RETURN)->change.operand = (uint64_t)result;
    call_ask();
}

point_id call_begin(call_function *function, void *lock)
{
    const uint64_t key = hash_mix(hash_mix(0, (uintptr_t)function), (uintptr_t)lock);
    const point_id known = find(beginnings, key);
    if (known)
        return known;

    memset(&stage, 0, sizeof stage);
    stage.history.clock = CLOCK_START;
    stage.function = function;
    stage.lock = lock;
    fiber_prepare(&fiber, stage.stack, STACK_SIZE, run_function);
    return add(&beginnings, key, run_to_next_point());
}

point_id call_answer(point_id from, uint64_t answer)
{
    const struct point *point = &call_points[from];
    const point_id known = find(point->last_edge, answer);
    if (known)
        return known;

    /* Litter from other calls would make equal points look different. */
    memset(stage.stack, 0, STACK_SIZE);
    fiber.stack_pointer = (char *)(&stage + 1) - point->stack_size;
    memcpy(fiber.stack_pointer, point->stack, point->stack_size);
    latest_answer = answer;
    const point_id to = run_to_next_point();
    return add(&call_points[from].last_edge, answer, to);
}

void call_forget_all(void)
{
    while (points > 1)
        free(call_points[--points].stack);
    memset(by_hash, 0, sizeof by_hash);
    beginnings = 0;
    edge_count = 1;
}

bool call_is_running(void)
{
    return running;
}

struct history *call_history(void)
{
    return &stage.history;
}

struct request *call_request(enum request_kind kind)
{
    memset(&stage.request, 0, sizeof stage.request);
    stage.request.kind = kind;
    return &stage.request;
}

uint64_t call_ask(void)
{
    CHECK(running);
    fiber_switch(&fiber, &machine);
    return latest_answer;
}
