#include "stuck_waits.h"

#include "../outside/tasks.h"
#include "base/log.h"
#include "diag/stuck_message.h"
#include "os/os.h"
#include "settings/settings.h"

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct watch {
    uint64_t began;
    uint64_t counted; /* the part of the wait during which its process is known to have run */
    uint64_t address;
    pid_t process;
    bool has_announced;
    bool has_signalled;
} watches[WAIT_RECORDS];

/* One waiter speaks for a lock, until it has got that. */
static bool is_announced(const struct recording *recording, const struct seen_wait *wait)
{
    for (size_t i = 0; i < WAIT_RECORDS; i++)
        if (watches[i].has_announced && watches[i].address == wait->address &&
            watches[i].process == wait->process &&
            watches[i].began == LOAD(recording->waits[i].began) &&
            !recording->sightings[i].has_vanished)
            return true;
    return false;
}

/* Returns false if stderr had no room. */
static bool announce(const struct recording *recording, const struct seen_wait *wait, bool aborts)
{
    const struct sighting *sighting = wait->sighting;
    const place_t call = LOAD(wait->record->frames[0]);
    struct module_record module = recording->modules[module_at(call) % MODULE_RECORDS];
    spinpark_stuck_t stuck = {
        .lock = (const void *)(uintptr_t)wait->address,
        .waited = spk_os_now() - max_u64(wait->began, sighting->retaking_since),
        .waiter = (uint64_t)wait->thread,
        .holder = sighting->holder,
        .holder_state = SPINPARK_HOLDER_UNKNOWN,
    };
    char line[1000];
    struct text text = spk_text_in(line, sizeof line);

    if (stuck.holder)
        stuck.holder_state =
            sighting->holder_activity == ACTIVITIES ? SPINPARK_HOLDER_DEAD : SPINPARK_HOLDER_ALIVE;
    stuck_add_diagnosis(&text, &stuck, aborts);
    stuck_add_waiter(&text, &stuck);
    module.path[sizeof module.path - 1] = '\0';
    if (module_at(call))
        spk_text_add(&text, " at %s+0x%llx", module.path, (unsigned long long)offset_at(call));
    return spk_log_through(spk_os_write_at_once, STDERR_FILENO, "%s", line);
}

/* A waiter that blocks the signal is still there the next time, and then any thread may take it. */
static void abort_waiter(const struct seen_wait *wait, pid_t process, bool has_tried)
{
    if (wait->may_be_read)
        (void)(has_tried ? kill(process, SIGABRT)
                         : syscall(SYS_tgkill, process, wait->thread, SIGABRT));
}

void check_stuck(const struct recording *recording, const struct seen_wait *wait, uint64_t passed)
{
    const bool aborts = setting(SETTING_STUCK_ACTION) == STUCK_ABORT;
    struct watch *watch = &watches[wait->record - recording->waits];
    struct task_status status;

    if (setting(SETTING_STUCK_AFTER) == NEVER || !is_watched_kind(wait->kind) ||
        LOAD(wait->record->may_be_for_signal))
        return;
    if (watch->began != wait->began) {
        *watch = (struct watch){wait->began, 0, wait->address, wait->process, false, false};
        return;
    }
    if (!read_task_status(wait->thread, &status) || status.state == 'T' || status.state == 't' ||
        (watch->counted += passed) < setting(SETTING_STUCK_AFTER))
        return;

    watch->counted = 0;
    if (!is_announced(recording, wait))
        watch->has_announced = announce(recording, wait, aborts);
    if (aborts)
        abort_waiter(wait, status.process, watch->has_signalled);
    watch->has_signalled = aborts;
}
