#include "replay.h"

#include "memory.h"
#include "rules.h"
#include "setup.h"
#include "wait/slow_path.h"
#include "wait/spinners.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

void schedule_print(const struct schedule *schedule)
{
    printf("%d", schedule->cells);
    for (const struct move *move = schedule->moves; move < schedule->moves + schedule->length;
         move++)
        printf(move->choice == NOBODY ? "%c%d" : "%c%d%d", move->kind, move->thread, move->choice);
}

bool schedule_parse(struct schedule *schedule, const char *text)
{
    char *rest;

    schedule->cells = (int)strtol(text, &rest, 10);
    schedule->length = 0;
    while (islower(rest[0]) && isdigit(rest[1]) && schedule->length < LONGEST_SCHEDULE) {
        struct move *move = &schedule->moves[schedule->length++];
        *move = (struct move){(uint8_t)rest[0], (uint8_t)(rest[1] - '0'), NOBODY, false};
        rest += 2;
        if (isdigit(*rest))
            move->choice = (uint8_t)(*rest++ - '0');
    }
    return *rest == '\0' && schedule->cells > 0;
}

static void tell_cell(const struct state *state, const struct thread *thread, int number)
{
    const struct location *cell = &memory_cells[number];

    if (cell->lock != NO_LOCK)
        printf("lock%d+%d", cell->lock,
               (int)(cell->address - (uintptr_t)memory_lock(cell->lock, 0)));
    else if (cell->address ==
             (uintptr_t)&spinners_entry_of(memory_lock(0, thread->mapping))->spinners)
        printf("spinners");
    else if (cell->address == (uintptr_t)&spk_slow_path)
        printf("slow-path flags");
    else
        printf("cell%d", number);
    printf(" [%#" PRIx64 "]", memory_load(state, thread, number));
}

static void tell_step(const struct state *state, const struct thread *thread, int choice)
{
    static const char *const kinds[] = {
        "load",        "store",          "update",  "unlocked cas", "fence",
        "light fence", "read the clock", "wait on", "sleep",        "block",
        "wake",        "wake all on",    "post",    "name itself",  "see the lock free"};
    static const char *const operations[] = {"cas", "exchange", "or", "add"};
    const struct request *request = request_of(thread);

    printf("%s ", request->kind == REQUEST_UPDATE ? operations[request->change.operation]
                                                  : kinds[request->kind]);
    if (request->address)
        tell_cell(state, thread, memory_cell_of(thread));
    if (request->kind == REQUEST_WAIT || request->kind == REQUEST_UNLOCKED_UPDATE ||
        (request->kind == REQUEST_UPDATE && request->change.operation == SEAM_CAS))
        printf(" if %#" PRIx64, request->change.expected);
    if (request->kind == REQUEST_STORE || request->kind == REQUEST_UPDATE ||
        request->kind == REQUEST_UNLOCKED_UPDATE)
        printf(" with %#" PRIx64, request->change.operand);
    if (request->deadline && request->deadline != NEVER)
        printf(" for %" PRIu64 " us",
               (request->deadline - call_points[thread->point].history.clock) / MICROSECOND);
    if (choice != NOBODY)
        printf(": thread %d", choice);
}

static const char *disturbance_text(struct move move)
{
    switch (move.kind) {
    case MOVE_TIMER:
        return "times out, as nothing else can happen";
    case MOVE_EARLY_TIMEOUT:
        return "times out";
    case MOVE_SPURIOUS_WAKE:
        return "wakes for no reason";
    case MOVE_TIME_JUMP:
        return move.choice == CLOCK_STALLED ? "finds that it stalled" : "finds its deadline past";
    case MOVE_REFUSAL:
        return "is refused its system call";
    default:
        return "dies";
    }
}

static void tell(const struct state *state, struct move move)
{
    const struct thread *thread = &state->threads[move.thread];

    printf("  %*sthread %d %c%s: ", 8 * move.thread, "", move.thread,
           thread->point ? letter_of(thread) : '.', is_releasing(thread) ? " unlock" : "");
    if (move.kind == MOVE_STEP) {
        tell_step(state, thread, move.choice);
    } else if (move.kind == MOVE_DELAYED_WRITE) {
        tell_step(state, thread, NOBODY);
        printf(", which others may see late");
    } else if (move.kind == MOVE_STALE_READ) {
        tell_step(state, thread, NOBODY);
        printf(", but still sees %#" PRIx64,
               memory_value(state->views.delayed[move.choice].replaced));
    } else if (move.kind == MOVE_EARLY_WRITE) {
        printf("makes the write that follows its next load first");
    } else if (move.kind == MOVE_DRAIN) {
        printf("its store reaches ");
        tell_cell(state, thread, thread->buffer[move.choice].cell);
    } else {
        printf("%s", disturbance_text(move));
    }
    printf("\n");
}

bool replay(const struct schedule *schedule)
{
    struct state state;
    struct move allowed[MOST_MOVES];

    broken_rule = NULL;
    machine_start(&state);
    for (int i = 0; i < schedule->length && !broken_rule; i++) {
        const struct move wanted = schedule->moves[i];
        const struct move *end = allowed + machine_moves(&state, allowed);
        const struct move *move = allowed;
        while (move < end && (move->kind != wanted.kind || move->thread != wanted.thread ||
                              move->choice != wanted.choice))
            move++;
        if (move == end)
            return false;
        tell(&state, *move);
        machine_move(&state, *move);
    }
    if (schedule->length == LONGEST_SCHEDULE)
        rules_fail("no progress");
    if (!broken_rule)
        machine_moves(&state, allowed);
    return true;
}
