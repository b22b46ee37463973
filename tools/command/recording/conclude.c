#include "conclude.h"

#include "../common.h"
#include "../render/names.h"
#include "base/log.h"
#include "os/os.h"

#include <signal.h>
#include <stdlib.h>

/* The interrupt that ended the program may come twice. */
#define DEAF_FOR (200 * MILLISECOND)

#define TICK (100 * MILLISECOND)
#define DONE SIGURG /* which does nothing by default */

/* libdw cannot be interrupted, so it gets a thread that can be left behind. */
static struct naming {
    const struct recording *recording;
    struct run run;
    struct namer *namer;
    pthread_t waiter;
    json_t *report;
} naming;

static void *read_names(void *unused)
{
    hold_namer(naming.namer);
    json_t *report = collect_report(naming.recording, &naming.run, naming.namer);
    __atomic_store_n(&naming.report, report, __ATOMIC_RELEASE); /* pairs with await_names() */
    (void)pthread_kill(naming.waiter, DONE);
    release_namer(naming.namer);
    return unused;
}

static bool is_interrupted_within_tick(bool owns_interrupts)
{
    static const int numbers[] = {DONE, SIGINT, SIGQUIT, SIGTERM};
    sigset_t signals;

    (void)sigemptyset(&signals);
    for (size_t i = 0; i < (owns_interrupts ? sizeof numbers / sizeof *numbers : 1); i++)
        (void)sigaddset(&signals, numbers[i]);
    const int number = sigtimedwait(&signals, NULL, &(struct timespec){0, TICK});
    return number > 0 && number != DONE;
}

/* NULL after an interrupt. */
static json_t *await_names(const bool *owns_interrupts)
{
    uint64_t deaf_until = spk_os_now() + DEAF_FOR;
    uint64_t silent_until = spk_os_now() + SECOND;
    const char *announced = NULL;

    for (;;) {
        const bool owns = __atomic_load_n(owns_interrupts, __ATOMIC_RELAXED);
        const bool is_interrupted = is_interrupted_within_tick(owns);
        json_t *report = __atomic_load_n(&naming.report, __ATOMIC_ACQUIRE);
        const char *module = module_being_read(naming.namer);
        const uint64_t now = spk_os_now();

        if (report || (is_interrupted && now > deaf_until))
            return report;
        deaf_until = owns ? deaf_until : now + DEAF_FOR;
        if (now < silent_until || !module || module == announced)
            continue;
        char *path = cleaned(module);
        spk_log("reading the names in %s%s", path,
                announced ? "" : "; an interrupt keeps the report with those read so far");
        free(path);
        announced = module;
        silent_until = now + SECOND;
    }
}

static json_t *without_further_names(struct namer *namer)
{
    stop_namer(namer);
    return collect_report(naming.recording, &naming.run, namer);
}

json_t *name_recording(const struct recording *recording, const struct run *run,
                       const struct output_file *output, const bool *owns_interrupts)
{
    sigset_t done;
    pthread_t reader;

    (void)sigemptyset(&done);
    (void)sigaddset(&done, DONE);
    (void)pthread_sigmask(SIG_BLOCK, &done, NULL);
    naming = (struct naming){recording, *run, new_namer(), pthread_self(), NULL};

    struct namer *namer = new_namer();
    json_t *nameless = without_further_names(namer);
    save_early(output, nameless);
    json_decref(nameless);
    free_namer(namer);

    if (pthread_create(&reader, NULL, read_names, NULL) == 0)
        (void)pthread_detach(reader);
    else
        (void)read_names(NULL);
    json_t *report = await_names(owns_interrupts);
    return report ? report : without_further_names(naming.namer);
}
