/* The core's side of the contention report: loads the module when a report is asked for. */
#include "observer.h"

#include "base/log.h"
#include "os/os.h"
#include "settings/parse.h"
#include "settings/settings.h"
#include "spinpark.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

volatile uintptr_t spk_observer;

#if defined(__ELF__) && defined(RTLD_NOLOAD) && !defined(__hpux)

typedef void *opener(const char *path, int flags);

static void *open_beside_this_copy(opener *open_module)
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
    return text.length < sizeof path ? open_module(path, RTLD_NOW) : NULL;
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
    char reason[512] = "";

    /* Naming dlopen() would draw a linker warning in every fully static program. */
    opener *open_module = (opener *)(uintptr_t)dlsym(RTLD_DEFAULT, "dlopen");
    if (!open_module) {
        spk_log("no contention report: a fully static program cannot load " REPORT_FILE);
        return NULL;
    }

    /* Another copy of the core may have loaded it, from anywhere. */
    void *module = open_module(REPORT_FILE, RTLD_NOW | RTLD_NOLOAD);
    if (!module)
        module = open_beside_this_copy(open_module);
    for (size_t i = 0; !module && i < sizeof places / sizeof *places; i++) {
        /* Keep the most telling failure: a module that was found but lacks liburcu. */
        const char *error = dlerror();
        if (error && !strstr(reason, "liburcu")) {
            struct text text = spk_text_in(reason, sizeof reason);
            spk_text_add(&text, "%s", error);
        }
        module = open_module(places[i], RTLD_NOW);
    }

    const struct report_interface *report = module ? dlsym(module, REPORT_SYMBOL) : NULL;
    if (!module)
        spk_log("no contention report: it needs " REPORT_FILE ", which is built beside the library "
                "where liburcu is installed (%s)",
                reason);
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
    if (!setting(SETTING_MEMBARRIER)) {
        spk_log("no contention report: liburcu calls membarrier, and SPINPARK_MEMBARRIER is off");
        return NULL;
    }

    const struct report_interface *report = find_module();
    if (!report || report->start() != 0)
        return NULL;
    arch_fence(); /* pairs with the dependent loads through observer() */
    arch_store_wide(&spk_observer, (uintptr_t)report);
    return report;
}

void spk_observer_start(void)
{
    const int saved_errno = errno;
    const struct report_interface *report = setting(SETTING_REPORT) ? load() : observer();
    char destination[REPORT_PATH_SIZE];

    if (report && spinpark_get("REPORT", destination, sizeof destination) == 0)
        report->configure(destination, setting(SETTING_REPORT_EVERY));
    errno = saved_errno;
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
