#include "init.h"

#include "base/loader.h"
#include "base/log.h"
#include "diag/counters.h"
#include "diag/observer.h"
#include "diag/owners.h"
#include "diag/stuck.h"
#include "diag/verbose.h"
#include "os/copies.h"
#include "os/os.h"
#include "settings/control.h"
#include "settings/settings.h"
#include "spinpark.h"
#include "sync/cond_forks.h"
#include "sync/reader_table.h"
#include "wait/handoffs.h"
#include "wait/slow_path.h"
#include "wait/spinners.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static const char version[] = SPINPARK_VERSION;

static enum {
    NOT_STARTED,
    RUNNING,
    SILENT /* stopped, or another copy speaks for the process */
} state;

EXPORTED const char *spinpark_version(void)
{
    return version;
}

/*
 * Whether the program's calls go to another copy of the library, as libspinpark.so's do under the
 * preload. This copy then still obeys the settings, since a plugin may be bound to it.
 */
static bool is_interposed(void)
{
#if defined(__GNUC__) && defined(__ELF__)
    /* NOLINTNEXTLINE(readability-redundant-declaration): adds the attributes */
    extern INTERNAL const bool spk_is_preload __attribute__((weak));
    if (&spk_is_preload)
        return false; /* the pthread spinlocks are still ours */
#endif
    /* Volatile, so that the dynamic linker picks the function and the compiler does not. */
    const char *(*volatile version_in_use)(void) = spinpark_version;
    return version_in_use() != version;
}

static void apply(enum setting_id id)
{
    if (id == SETTING_MEMBARRIER)
        spk_slow_path_set(SLOW_ATOMIC_RELEASE, !setting(id));
    else if (id == SETTING_STUCK_AFTER)
        spk_stuck_track_holders(setting(id) != NEVER);
}

EXPORTED int spinpark_set(const char *name, const char *value)
{
    const int saved_errno = errno;
    enum setting_id applied = SETTINGS;
    const int error = spk_settings_change(name, value, &applied);

    /* Not in apply(): this can wait for the loader, in which a constructor may be calling us. */
    if (applied == SETTING_REPORT || applied == SETTING_REPORT_EVERY)
        spk_observer_start();
    errno = saved_errno;
    return error;
}

static void before_fork(void)
{
    const uint32_t process = spk_os_process_id();

    conds_before_fork();
    arch_store(&spk_common->forking, process ? process : ANY_PROCESS);
}

static void after_fork_in_parent(void)
{
    arch_store(&spk_common->forking, 0);
}

static void after_fork(void)
{
    const int saved_errno = errno;
    if (spk_common->lineage) {
        conds_after_fork();
        spk_spinners_after_fork();
        handoffs_after_fork();
        spk_notes_after_fork();
        spk_common->lineage = 0;
    }
    arch_store_release(&spk_common->forking, 0); /* pairs with knows_generation() */
    spk_os_after_fork();
    spk_counters_after_fork();
    spk_stuck_after_fork();
    spk_verbose_after_fork();
    spk_settings_after_fork();
    spk_stderr_after_fork();
    errno = saved_errno;
}

void spk_start(void)
{
    const int saved_errno = errno;
    if (state != NOT_STARTED)
        return;
    state = is_interposed() ? SILENT : RUNNING;

    spk_detect_sanitizer();
    spk_loader_start();
    spk_meet_other_copies();
    const bool settings_are_good = spk_settings_start(state == RUNNING, apply);
    (void)pthread_atfork(before_fork, after_fork_in_parent, after_fork);
    if (setting(SETTING_STUCK_AFTER) != NEVER ||
        (state == RUNNING && (setting(SETTING_VERBOSE) || setting(SETTING_REPORT))))
        spk_keep_stderr();

    if (state == RUNNING) {
        if (!settings_are_good && setting(SETTING_STRICT)) {
            spk_log("ending the program, because SPINPARK_STRICT is on");
            _exit(EXIT_FAILURE);
        }
        spk_verbose_at_start();
        spk_observer_start();
    }
    errno = saved_errno;
}

/* Takes nothing away from the locks, which other threads and later destructors may still use. */
void spk_stop(void)
{
    if (state == RUNNING)
        spk_verbose_at_exit();
    state = SILENT;
}

/* ---- Getting called. IBM's xlc has no way but to link with -binitfini:spk_start:spk_stop. ---- */

#if defined(__GNUC__)

#ifdef __ELF__
#define EARLIEST (101) /* ahead of the program's own constructors, in a static link too */
#else
#define EARLIEST
#endif

/* Functions of their own, because GCC drops a priority that an earlier declaration lacks. */
__attribute__((constructor EARLIEST)) static void at_load(void)
{
    spk_start();
}

__attribute__((destructor EARLIEST)) static void at_unload(void)
{
    spk_stop();
}

#elif defined(__HP_cc) || defined(__HP_aCC)
#pragma INIT "spk_start"
#pragma FINI "spk_stop"
#elif defined(__SUNPRO_C)
#pragma init(spk_start)
#pragma fini(spk_stop)
#endif
