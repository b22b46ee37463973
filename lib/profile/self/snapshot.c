#include "snapshot.h"

#include "os/os.h"
#include "profile/format/copy.h"
#include "profile/format/sightings.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

static place_t variable_at(void *symbols, place_t place)
{
    const struct symbol symbol = spk_symbol_at(symbols, place);
    return *symbol.name ? place - symbol.offset : 0;
}

/* Returns how many processes the others belong to. The copy's own set of them is free for that. */
static uint64_t leave_out_locks(struct recording *copy, uint32_t only_process)
{
    uint64_t processes = 0;

    for (struct lock_record *lock = copy->locks + 1; lock <= copy->locks + copy->head.locks;
         lock++) {
        uint32_t *bits = &copy->has_joined[lock->process % PID_LIMIT / 32];
        const uint32_t bit = UINT32_C(1) << lock->process % 32;

        if (is_watched_kind(lock->kind) || (only_process && lock->process != only_process))
            lock->state = LOCK_UNUSED;
        if (lock->state != LOCK_UNUSED) {
            processes += !(*bits & bit);
            *bits |= bit;
        }
    }
    return processes;
}

static bool is_own_thread(pid_t thread)
{
    return syscall(SYS_tgkill, getpid(), thread, 0) == 0;
}

int spk_snapshot_take(struct snapshot *snapshot, struct reporter reporter, bool is_of_all)
{
    const struct knowledge knowledge = {&snapshot->symbols, variable_at, NULL};
    const uint64_t now = spk_os_now();

    *snapshot = (struct snapshot){.reporter = reporter, .elapsed = now - reporter.began};
    struct recording *copy = arena_take(&snapshot->arena, 0, sizeof *copy);
    if (!(snapshot->copy = copy))
        return ENOMEM;
    spk_copy_recording(copy, reporter.recording, now);
    spk_sight_all_waits(copy, now, is_own_thread);
    snapshot->processes = leave_out_locks(copy, is_of_all ? 0 : reporter.process);
    if (!spk_symbols_read(&snapshot->symbols, copy, &snapshot->arena) ||
        !spk_make_rows(&snapshot->rows, copy, &knowledge, &snapshot->arena))
        return ENOMEM;

    for (size_t i = 0; i < snapshot->rows.count; i++) {
        snapshot->pending += snapshot->rows.rows[i]->pending_count;
        snapshot->pending_wait += snapshot->rows.rows[i]->pending_wait;
    }
    if (is_of_all) {
        snapshot->elapsed = now - copy->head.run_began;
        if (snapshot->rows.count > 0) {
            snapshot->reporter.process = snapshot->rows.rows[0]->hottest->process;
            snapshot->reporter.program = snapshot->rows.rows[0]->hottest->program;
        }
    }
    snapshot->reporter.program %= MODULE_RECORDS;
    return 0;
}
