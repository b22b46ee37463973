/* A program that installs a seccomp filter has allowed what libc's locks need, and maybe no more.
 */
#include "base/log.h"
#include "diag/observer.h"
#include "glibc/exec.h"
#include "glibc/heirs.h"
#include "glibc/seccomp.h"
#include "init.h"
#include "os/linux/call.h"
#include "os/linux/confine.h"
#include "replacing.h"
#include "settings/control.h"
#include "settings/parse.h"
#include "wait/wait.h"

#include <linux/futex.h>
#include <stdlib.h>

static void change(const char *name, const char *value)
{
    enum setting_id applied = SETTINGS;
    (void)spk_settings_change(name, value, &applied);
}

/* Unlike libc's, spinpark's sleeps have a timeout. If the process is stopped during one, the kernel
 * resumes it with restart_syscall. */
static bool kills_sleepers(const struct sock_fprog *filter)
{
    return spk_filter_kills(filter, CALL_FUTEX, FUTEX_WAIT_BITSET) ||
           spk_filter_kills(filter, CALL_FUTEX, FUTEX_WAIT_BITSET_PRIVATE) ||
           spk_filter_kills(filter, CALL_FUTEX, FUTEX_WAKE) ||
           spk_filter_kills(filter, SYS_restart_syscall, 0);
}

/* A program that starts with this environment would make these calls, which libc does not. */
static bool kills_heirs(const struct sock_fprog *filter)
{
    const char *park = getenv("SPINPARK_PARK");
    const struct parsed parsed =
        spk_parse_setting(&spk_setting_rows[SETTING_PARK], park ? park : "");

    if (spk_filter_kills(filter, SYS_madvise, 0) || spk_filter_kills(filter, SYS_getpid, 0) ||
        (!getenv("SPINPARK_SPINNERS") && spk_filter_kills(filter, SYS_sched_getaffinity, 0)))
        return true;
    return (parsed.problem || parsed.unset || parsed.value == PARK_KERNEL) &&
           (kills_sleepers(filter) || spk_filter_kills(filter, SYS_sched_yield, 0) ||
            spk_filter_kills(filter, SYS_sched_getscheduler, 0));
}

static void stand_down(const char *what, const char *why)
{
    if (setting(SETTING_VERBOSE))
        spk_log_to(spk_stderr_for(SETTING_VERBOSE), "%s are left to libc: the program %s", what,
                   why);
    change("REPLACE", setting(SETTING_REPLACE) & REPLACE_SPINLOCK ? "spinlock" : "none");
    change("STUCK_AFTER", "never");
    if (observer() && setting(SETTING_REPORT))
        observer()->finish();
    spk_stop();
}

/* libc's spinlock cannot sleep, so spinlocks stay replaced if they can go on with futex alone. */
void spk_before_seccomp(const struct sock_fprog *filter, bool forbids_clock)
{
    static volatile uint32_t has_stood_down;
    const bool forbids_sleep = parks_in_kernel() && kills_sleepers(filter);
    const bool keeps_spinlocks = !forbids_sleep && !forbids_clock;

    if (kills_heirs(filter))
        spk_leave_ld_preload();
    if (arch_cas(&has_stood_down, 0, 1))
        stand_down(keeps_spinlocks ? "all locks but spinlocks" : "all locks",
                   forbids_clock ? "gives up the clock" : "installs a seccomp filter");
    if (!keeps_spinlocks && setting(SETTING_REPLACE))
        change("REPLACE", "none");
    if (spk_filter_kills(filter, CALL_FUTEX, FUTEX_WAKE))
        arch_store(&spk_spinlocks_may_wake, false);
    if (parks_in_kernel())
        spk_os_confine();
    if (forbids_sleep)
        spk_os_forbid_timed_sleeps();
}

/* The preloads wrap exec only for the sake of its environment. */
unsigned spk_before_exec(const char *program, char *const *arguments, bool spawns)
{
    (void)program, (void)arguments, (void)spawns;
    return 0;
}

void spk_after_exec(unsigned ticket, pid_t child)
{
    (void)ticket, (void)child;
}
