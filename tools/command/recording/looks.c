#include "looks.h"

#include "../outside/tasks.h"
#include "os/os.h"
#include "profile/format/shared.h"

#define THREAD_BITS    8
#define LOOKS_KEPT     512
#define LIKELY_HOLDERS 32

static struct history {
    struct look looks[LOOKS_KEPT];
    size_t count;
} histories[1 << THREAD_BITS];

static struct likely_holders {
    pid_t threads[LIKELY_HOLDERS];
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
    look.ended = spk_os_now();
    history->looks[history->count++ % LOOKS_KEPT] = look;
    return look;
}

void look_at_likely_holders(enum lock_kind kind)
{
    for (pid_t *thread = likely[kind].threads; thread < likely[kind].threads + LIKELY_HOLDERS;
         thread++)
        if (*thread)
            *thread = look_at(*thread).thread;
}

static void note_holder(struct likely_holders *holders, pid_t thread)
{
    for (size_t i = 0; i < LIKELY_HOLDERS; i++)
        if (holders->threads[i] == thread)
            return;
    holders->threads[holders->count++ % LIKELY_HOLDERS] = thread;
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
        note_holder(&likely[LOAD(recording->locks[LOAD(sample->lock) % LOCK_RECORDS].kind) % KINDS],
                    (pid_t)hold.thread);
        count_looks_within(&hold, &sample->holds);
    }
}
