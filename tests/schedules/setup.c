#include "setup.h"

#include "check.h"
#include "init.h"
#include "memory.h"
#include "settings/settings.h"
#include "wait/hints.h"
#include "wait/slow_path.h"
#include "wait/watch.h"

#include <ctype.h>
#include <string.h>

struct scenario scenario;
enum lock_kind scenario_kind;
int thread_count;
int polls_patiently, steps_aside;

static struct thread threads[MOST_THREADS];
static const struct action *actions[128];

/* set_up() does its work. */
void spk_start(void)
{
}

static int allow_plain_release(void *lock)
{
    (void)lock;
    spk_watch_allow_plain_release(true);
    return 0;
}

static int forbid_plain_release(void *lock)
{
    (void)lock;
    spk_watch_allow_plain_release(false);
    return 0;
}

static int post_watch(void *lock)
{
    if (spk_watch_post(lock))
        spk_watch_leave(lock);
    return 0;
}

static void list_actions(void)
{
    static const struct action allow = {'+', allow_plain_release, NULL};
    static const struct action forbid = {'-', forbid_plain_release, NULL};
    static const struct action watch = {'w', post_watch, NULL};

    actions['w'] = &watch;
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
    spk_setting_store(SETTING_SPINNERS, options & TWO_SEATS ? 2 : 1);
    spk_setting_store(SETTING_FAIR_AFTER, options & OVERDUE ? 0 : MILLISECOND);
    spk_setting_store(SETTING_RESCUE_AFTER, options & RESCUE ? 100 * MILLISECOND : NEVER);
    if (options & (NAPS | NO_PARKING))
        spk_setting_store(SETTING_PARK, options & NAPS ? PARK_SLEEP : PARK_NEVER);
    polls_patiently = (options & PATIENT) != 0;
    steps_aside = (options & STEPS_ASIDE) != 0;
    spk_slow_path_set(SLOW_SANITIZER, false);
    spk_watch_allow_plain_release(!(options & ATOMIC_RELEASE));
}

void set_up(const struct scenario *chosen, enum lock_kind kind)
{
    scenario = *chosen;
    scenario_kind = kind;
    list_actions();
    read_script(scenario.script);
    memory_set_up(threads[thread_count - 1].process + 1, (scenario.options & MISALIGNED) != 0);
    configure_library(scenario.options);

    for (int lock = 0; lock < LOCKS; lock++) {
        target_init(memory_lock(lock, 0), kind);
        for (int mapping = 0; mapping < MAPPINGS; mapping++)
            memory_declare_hints(spk_hints_for(memory_lock(lock, mapping), CLOCK_START),
                                 sizeof(struct hints));
    }
}

void first_state(struct state *state)
{
    memset(state, 0, sizeof *state);
    memcpy(state->threads, threads, sizeof threads);
    state->preemptions = (uint8_t)scenario.preemptions;
    state->disturbances = (uint8_t)scenario.disturbances;
    memory_reset(state);
}

const struct action *action_of(const struct thread *thread)
{
    return actions[(int)letter_of(thread)];
}
