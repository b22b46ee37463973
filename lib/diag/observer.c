/* The core's side of the contention report: loads the module when a report is asked for. */
#include "observer.h"

#include "base/log.h"
#include "os/os.h"
#include "settings/control.h"
#include "settings/parse.h"
#include "settings/settings.h"
#include "spinpark.h"
#include "wait/slow_path.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

volatile uintptr_t spk_observer;

#if defined(__ELF__) && defined(RTLD_NOLOAD) && !defined(__hpux)

typedef void *opener(const char *path, int flags);

/* Why the module would not load. That it is absent from one place says the least. */
struct failure {
    char reason[512];
    bool is_absence;
};

static void *try_path(opener *open_module, const char *path, struct failure *failure)
{
    void *module = open_module(path, RTLD_NOW);
    const char *error = module ? NULL : dlerror();

    if (error && failure->is_absence) {
        struct text text = spk_text_in(failure->reason, sizeof failure->reason);
        spk_text_add(&text, "%s", error);
        failure->is_absence = strstr(error, REPORT_FILE) && strstr(error, strerror(ENOENT)) &&
                              !strstr(error, "liburcu");
    }
    return module;
}

static void *open_beside_this_copy(opener *open_module, struct failure *failure)
{
    char path[REPORT_PATH_SIZE];
    struct text text = spk_text_in(path, sizeof path);
    Dl_info self;

    /* A relative name may be stale, and a program's own name is whatever its parent chose. */
    if (spk_os_is_set_id() || !dladdr((const void *)&spk_observer, &self) || !self.dli_fname ||
        self.dli_fname[0] != '/')
        return NULL;
    const int directory = (int)(strrchr(self.dli_fname, '/') - self.dli_fname);
    spk_text_add(&text, "%.*s/" REPORT_FILE, directory, self.dli_fname);
    return text.length < sizeof path ? try_path(open_module, path, failure) : NULL;
}

static const struct report_interface *find_module(void)
{
    static const char *const places[] = {
        "$ORIGIN/" REPORT_FILE,
        REPORT_FILE,
#ifdef SPINPARK_LIBDIR
        SPINPARK_LIBDIR "/" REPORT_FILE,
#endif
    };
    struct failure failure = {"", true};

    /* Naming dlopen() would draw a linker warning in every fully static program. */
    opener *open_module = (opener *)(uintptr_t)dlsym(RTLD_DEFAULT, "dlopen");
    if (!open_module) {
        spk_log("no contention report: a fully static program cannot load " REPORT_FILE);
        return NULL;
    }

    /* Another copy of the core may have loaded it, from anywhere. */
    void *module = open_module(REPORT_FILE, RTLD_NOW | RTLD_NOLOAD);
    if (!module)
        module = open_beside_this_copy(open_module, &failure);
    for (size_t i = 0; !module && i < sizeof places / sizeof *places; i++)
        module = try_path(open_module, places[i], &failure);

    const struct report_interface *report = module ? dlsym(module, REPORT_SYMBOL) : NULL;
    if (!module && !failure.is_absence)
        spk_log("no contention report: " REPORT_FILE " does not load: %s", failure.reason);
    else if (!module)
        spk_log("no contention report: it needs " REPORT_FILE ", which is built beside the library "
                "where liburcu is installed (%s)",
                failure.reason);
    else if (!report)
        spk_log("no contention report: " REPORT_FILE " belongs to another release of spinpark");
    (void)dlerror();
    return report;
}

#else

static const struct report_interface *find_module(void)
{
    spk_log("no contention report: it needs liburcu and ELF modules, which this system lacks");
    return NULL;
}

#endif

/* Threads may race through here: they get the same module, which starts once. */
static const struct report_interface *load(void)
{
    if (observer())
        return observer();

    const struct report_interface *report = find_module();
    if (!report || report->start() != 0)
        return NULL;
    arch_fence(); /* pairs with the dependent loads through observer() */
    arch_store_wide(&spk_observer, (uintptr_t)report);
    return report;
}

/* The program's own choice follows descriptor 2. The environment's stays with the first file. */
static int stderr_for_reports(void)
{
    const int fd = spk_stderr_for(SETTING_REPORT);
    return fd == STDERR_FILENO && fd != spk_original_stderr() ? PRESENT_STDERR : fd;
}

void spk_observer_start(void)
{
    const int saved_errno = errno;
    const bool is_wanted =
        setting(SETTING_REPORT) || (getenv(RECORDING_VARIABLE) && !spk_os_is_set_id());
    const struct report_interface *report = is_wanted ? load() : observer();
    char destination[REPORT_PATH_SIZE];

    if (report && spinpark_get("REPORT", destination, sizeof destination) == 0)
        report->configure(destination, setting(SETTING_REPORT_EVERY), stderr_for_reports());
    errno = saved_errno;
}

/* A holder is blamed as it releases, and the fast path cannot tell that a waiter spins. */
static void divert_releases_if_awaited(const struct report_interface *report)
{
    if (report->awaited->locks != 0 && !(arch_load(&spk_slow_path) & SLOW_RECORDING))
        spk_slow_path_set(SLOW_RECORDING, true);
}

void spk_observer_wait_begins(struct observation *observation, const volatile void *lock,
                              enum lock_kind kind, const void *call_site)
{
    observer()->wait_begins(observation, lock, kind, call_site);
    divert_releases_if_awaited(observer());
}

void spk_observer_releasing(const volatile void *lock, const void *call_site)
{
    const struct report_interface *report = observer();

    if (!report)
        return;
    if (may_be_awaited(report->awaited, lock))
        report->releasing(lock, call_site, NO_TAKER);
    if (report->awaited->locks == 0 && (arch_load(&spk_slow_path) & SLOW_RECORDING)) {
        spk_slow_path_set(SLOW_RECORDING, false);
        arch_fence(); /* pairs with the atomic by which a new waiter enters the debt */
        divert_releases_if_awaited(report);
    }
}

EXPORTED int spinpark_name(const volatile void *lock, const char *name)
{
    const int saved_errno = errno;
    const struct report_interface *report = observer();

    if (!lock)
        return EINVAL;
    const int error = report ? report->name(lock, name ? name : "") : 0;
    errno = saved_errno;
    return error;
}

EXPORTED int spinpark_report(const char *destination)
{
    const int saved_errno = errno;
    const struct parsed parsed =
        spk_parse_setting(&spk_setting_rows[SETTING_REPORT], destination ? destination : "");
    char text[REPORT_PATH_SIZE];
    struct text copy = spk_text_in(text, sizeof text);

    if (parsed.problem) {
        spk_log("cannot write the contention report: the destination %s", parsed.problem);
        return EINVAL;
    }
    if (!parsed.unset && !parsed.value) /* "off" */
        return 0;
    spk_text_add(&copy, "%.*s", (int)span_length(parsed.text), parsed.text.start);

    const struct report_interface *report = load();
    const int error = report ? report->write(text) : ENOSYS;

    errno = saved_errno;
    return error;
}
