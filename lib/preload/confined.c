/* A program that installs a seccomp filter has allowed what libc's locks need, and maybe no more.
 */
#include "base/log.h"
#include "diag/observer.h"
#include "glibc/seccomp.h"
#include "init.h"
#include "os/linux/confine.h"
#include "settings/control.h"

#include <stdlib.h>
#include <sys/syscall.h>

static void change(const char *name, const char *value)
{
    enum setting_id applied = SETTINGS;
    (void)spk_settings_change(name, value, &applied);
}

/* A program that starts with this environment would make these calls, which libc does not. */
static bool would_kill_heirs(const struct sock_fprog *filter)
{
    return (!getenv("SPINPARK_SPINNERS") && spk_filter_kills(filter, SYS_sched_getaffinity)) ||
           (setting(SETTING_PARK) == PARK_KERNEL &&
            (spk_filter_kills(filter, SYS_sched_yield) ||
             spk_filter_kills(filter, SYS_sched_getscheduler)));
}

/*
 * libc's spinlock cannot sleep, so spinlocks stay replaced. Like any wait that is under way, theirs
 * go on with futex alone, unless PARK has been set to avoid that call.
 */
void spk_before_seccomp(const struct sock_fprog *filter)
{
    static volatile uint32_t has_stood_down;

    if (filter && would_kill_heirs(filter))
        spk_leave_ld_preload();
    if (arch_cas(&has_stood_down, 0, 1)) {
        if (setting(SETTING_VERBOSE))
            spk_log_to(spk_stderr_for(SETTING_VERBOSE), "%s",
                       filter ? "all locks but spinlocks are left to libc: the program installs a "
                                "seccomp filter"
                              : "all locks are left to libc: the program gives up the clock");
        change("REPLACE", setting(SETTING_REPLACE) & REPLACE_SPINLOCK ? "spinlock" : "none");
        change("STUCK_AFTER", "never");
        if (observer() && setting(SETTING_REPORT))
            observer()->finish();
        spk_stop();
    }
    if (!filter && setting(SETTING_REPLACE))
        change("REPLACE", "none");
    if (setting(SETTING_PARK) == PARK_KERNEL)
        spk_os_confine();
}
