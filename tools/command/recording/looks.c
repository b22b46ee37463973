#include "looks.h"

#include "../outside/tasks.h"
#include "os/os.h"
#include "profile/format/shared.h"
#include "recorded.h"

#define THREAD_BITS    8
#define LOOKS_KEPT     512
#define LIKELY_HOLDERS 32

static struct history {
    struct look looks[LOOKS_KEPT];
    size_t count;
} histories[1 << THREAD_BITS];

static struct likely_holders {
    struct likely_holder {
        pid_t thread;
        bool is_waiting; /* in this round, and so no holder */
    } all[LIKELY_HOLDERS];
    size_t count;
} likely[KINDS];

static struct history *history_of(pid_t thread)
{
    return &histories[hash_bits((uintptr_t)thread, THREAD_BITS)];
}

struct look look_at(pid_t thread)
{
    struct history *history = history_of(thread);
    struct look look = {thread, ASLEEP, UNKNOWN_CALL, .began = spk_os_now()};
    struct system_call call = {.number = UNKNOWN_CALL};
    struct task_status status;
    struct task_times times;

    if (!is_recorded(thread))
        return (struct look){0};
    if (!read_task_call(thread, &call) || call.number == CALL_RUNNING) {
        const bool has_times = read_task_times(thread, &times);

        if (!read_task_status(thread, &status) || has_exited(&status))
            return (struct look){0};
        /* A thread is on a CPU if it has got one more often than it has left one. */
        if (status.state == 'R' || call.number == CALL_RUNNING)
            look.activity = has_times && times.turns == status.switches ? WAITING_FOR_CPU : RUNNING;
        look.waited_for_cpu = has_times ? times.waiting_for_cpu : 0;
    }
    look.call = call.number;
    look.joins = joined_thread(&call);
    look.ended = spk_os_now();
    history->looks[history->count++ % LOOKS_KEPT] = look;
    return look;
}

static struct likely_holder *note_user(enum lock_kind kind, pid_t thread)
{
    struct likely_holders *holders = &likely[kind];

    for (size_t i = 0; i < LIKELY_HOLDERS; i++)
        if (holders->all[i].thread == thread)
            return &holders->all[i];

    struct likely_holder *fresh = &holders->all[holders->count++ % LIKELY_HOLDERS];
    *fresh = (struct likely_holder){thread, false};
    return fresh;
}

void note_waiter(enum lock_kind kind, pid_t thread)
{
    note_user(kind, thread)->is_waiting = true;
}

void look_at_likely_holders(enum lock_kind kind)
{
    for (size_t i = 0; i < LIKELY_HOLDERS; i++) {
        struct likely_holder *holder = &likely[kind].all[i];

        if (holder->thread && !holder->is_waiting)
            holder->thread = look_at(holder->thread).thread;
        holder->is_waiting = false;
    }
}

/* The command itself takes a CPU from some thread for a moment, which must not count. */
static enum activity judge(const struct look *look, const struct hold_record *hold)
{
    struct task_times times;

    if (look->activity == WAITING_FOR_CPU && read_task_times(look->thread, &times) &&
        times.waiting_for_cpu - look->waited_for_cpu <
            min_u64(hold->ended - look->began, SECOND / 500) / 2)
        return RUNNING;
    return look->activity;
}

static void count_looks_within(const struct hold_record *hold, struct holds *holds)
{
    const struct history *history = history_of((pid_t)hold->thread);

    for (size_t i = 1; i <= min_u64(history->count, LOOKS_KEPT); i++) {
        const struct look *look = &history->looks[(history->count - i) % LOOKS_KEPT];

        if (look->began < hold->began)
            break;
        if (look->thread != (pid_t)hold->thread || look->ended > hold->ended)
            continue;
        holds->looks[judge(look, hold)]++;
        if (look->activity == ASLEEP)
            vote_for_call(holds, look->call, 1);
    }
}

void count_looks(struct recording *recording)
{
    static uint32_t counted;
    const uint32_t announced = LOAD(recording->head.holds);

    if (announced - counted > HOLD_RECORDS)
        counted = announced - HOLD_RECORDS;
    while (counted != announced) {
        const struct hold_record *shared = &recording->holds[++counted % HOLD_RECORDS];

        if (OBSERVE(shared->number) != counted) /* pairs with the holder's publishing */
            continue;

        const struct hold_record hold = {counted, LOAD(shared->thread) % PID_LIMIT,
                                         LOAD(shared->sample), LOAD(shared->began),
                                         LOAD(shared->ended)};
        struct sample_record *sample = &recording->samples[hold.sample % SAMPLE_RECORDS];
        (void)note_user(LOAD(recording->locks[LOAD(sample->lock) % LOCK_RECORDS].kind) % KINDS,
                        (pid_t)hold.thread);
        count_looks_within(&hold, &sample->holds);
    }
}
