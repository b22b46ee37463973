#include "verbose.h"

#include "arch.h"
#include "base/log.h"
#include "inherited.h"
#include "os/os.h"
#include "settings/control.h"
#include "settings/schema.h"
#include "settings/settings.h"
#include "spinpark.h"

#include <unistd.h>

/* Its stderr may be a pipe whose contents the parent takes for data, as in $(command 2>&1). */
static bool is_child;
static bool owes_settings;

static void log_settings(void)
{
    const int fd = spk_stderr_for(SETTING_VERBOSE);
    char line[1024];
    char value[LONGEST_PATH];
    struct text text = spk_text_in(line, sizeof line);

    for (int id = 0; id < SETTINGS; id++) {
        (void)spinpark_get(spk_setting_rows[id].name, value, sizeof value);
        spk_text_add(&text, " %s=%s", spk_setting_rows[id].name, *value ? value : "off");
    }
    spk_log_to(fd, "start pid=%d version=%s arch=%s backend=%s", (int)getpid(), SPINPARK_VERSION,
               ARCH_NAME, spk_os_name());
    spk_log_to(fd, "settings pid=%d%s", (int)getpid(), line);
}

void spk_verbose_at_start(void)
{
    if (!setting(SETTING_VERBOSE))
        return;
    /* A parent that began with both has the library too, and has printed the settings. */
    is_child = owes_settings = has_inherited("LD_PRELOAD=") && has_inherited("SPINPARK_VERBOSE=");
    if (!owes_settings)
        log_settings();
}

void spk_verbose_at_exit(void)
{
    spinpark_stats_t stats;

    if (!setting(SETTING_VERBOSE))
        return;
    (void)spinpark_stats(&stats, sizeof stats);
    if (is_child && !(stats.contended || stats.parks || stats.wakes || stats.timeouts))
        return;
    if (owes_settings)
        log_settings();
    spk_log_to(spk_stderr_for(SETTING_VERBOSE),
               "counters pid=%d contended=%llu spin_wins=%llu parks=%llu wakes=%llu rescues=%llu "
               "timeouts=%llu",
               (int)getpid(), (unsigned long long)stats.contended,
               (unsigned long long)stats.spin_wins, (unsigned long long)stats.parks,
               (unsigned long long)stats.wakes, (unsigned long long)stats.rescues,
               (unsigned long long)stats.timeouts);
}

void spk_verbose_after_fork(void)
{
    is_child = true;
    owes_settings = false;
}
