#include "setup.h"

#include "check.h"
#include "init.h"
#include "memory.h"
#include "os/copies.h"
#include "settings/settings.h"
#include "wait/slow_path.h"

#include <ctype.h>
#include <string.h>

struct scenario scenario;
enum lock_kind scenario_kind;
int thread_count;
int brief_polls, lone_pauses;

static struct thread threads[MOST_THREADS];
static const struct action *actions[128];

/* set_up() does its work. */
void spk_start(void)
{
}

static int allow_unlocked_release(void *lock)
{
    (void)lock;
    spk_slow_path_set(SLOW_ATOMIC_RELEASE, false);
    return 0;
}

static int forbid_unlocked_release(void *lock)
{
    (void)lock;
    spk_slow_path_set(SLOW_ATOMIC_RELEASE, true);
    return 0;
}

static void list_actions(void)
{
    static const struct action allow = {'+', 0, allow_unlocked_release, NULL};
    static const struct action forbid = {'-', 0, forbid_unlocked_release, NULL};

    actions['+'] = &allow;
    actions['-'] = &forbid;
    for (const struct action *action = target_actions; action->letter; action++)
        actions[(int)action->letter] = actions[tolower(action->letter)] = action;
}

static void read_script(const char *script)
{
    struct thread thread = {0};

    for (; *script; script += strspn(script, " ")) {
        const size_t length = strcspn(script, " ");
        if (*script == '|' || *script == '/') {
            thread.process |= *script == '|';
            thread.mapping = 1;
        } else {
            CHECK(thread_count < MOST_THREADS && length <= sizeof thread.script);
            thread.script = 0;
            for (size_t i = 0; i < length; i++) {
                CHECK(actions[(int)script[i]]);
                thread.script |= (uint32_t)script[i] << 8 * i;
            }
            threads[thread_count++] = thread;
        }
        script += length;
    }
}

static void configure_library(unsigned options)
{
    spk_setting_store(SETTING_SPIN_MAX, scenario.polls * CLOCK_POLL);
    spk_setting_store(SETTING_SPINNERS, options & TWO_SLOTS ? 2 : 1);
    spk_setting_store(SETTING_FAIR_AFTER, options & STARVING ? 0 : MILLISECOND);
    spk_setting_store(SETTING_RESCUE_AFTER, options & RESCUE ? 100 * MILLISECOND : NEVER);
    if (options & (SLEEPS_ONLY | NO_PARKING))
        spk_setting_store(SETTING_PARK, options & SLEEPS_ONLY ? PARK_SLEEP : PARK_NEVER);
    brief_polls = lone_pauses = (options & ALONE) != 0;
    spk_slow_path_set(SLOW_SANITIZER, false);
    spk_slow_path_set(SLOW_ATOMIC_RELEASE, (options & (ATOMIC_RELEASE | BUFFERED)) != 0);
}

void set_up(const struct scenario *chosen, enum lock_kind kind)
{
    scenario = *chosen;
    scenario_kind = kind;
    list_actions();
    read_script(scenario.script);
    memory_set_up(threads[thread_count - 1].process + 1, (scenario.options & MISALIGNED) != 0);
    configure_library(scenario.options);
    spk_meet_other_copies();

    for (int lock = 0; lock < LOCKS; lock++)
        target_init(memory_lock(lock, 0), kind);
}

void first_state(struct state *state)
{
    memset(state, 0, sizeof *state);
    memcpy(state->threads, threads, sizeof threads);
    state->preemptions = (uint8_t)scenario.preemptions;
    state->disturbances = (uint8_t)scenario.disturbances;
    state->views.reorderings = scenario.options & WEAKER ? 2 : is_weakly_ordered();
    memory_reset(state);
}

const struct action *action_of(const struct thread *thread)
{
    return actions[(int)letter_of(thread)];
}
