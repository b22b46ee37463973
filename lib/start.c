/* What happens when the library is loaded, and in a forked child. */
#include "care.h"
#include "counters.h"
#include "os/os.h"
#include "settings/settings.h"
#include "spinpark.h"
#include "watch.h"

#include <errno.h>
#include <pthread.h>

static void after_fork(void)
{
    spk_os_after_fork();
    spk_watch_after_fork();
    spk_counters_after_fork();
}

__attribute__((constructor)) static void start(void)
{
    const int saved_errno = errno;
    spk_care_detect_sanitizer();
    spk_watch_allow_plain_release(setting(SETTING_MEMBARRIER) != 0);
    (void)pthread_atfork(NULL, NULL, after_fork);
    errno = saved_errno;
}

EXPORTED const char *spinpark_version(void)
{
    return SPINPARK_VERSION;
}
