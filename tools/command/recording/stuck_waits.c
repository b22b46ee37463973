#include "stuck_waits.h"

#include "../common.h"
#include "../outside/tasks.h"
#include "base/log.h"
#include "diag/stuck_message.h"
#include "os/os.h"
#include "profile/format/shared.h"
#include "profile/format/sightings.h"
#include "settings/settings.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef __GLIBC__
#include "glibc/waiting.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#endif

struct counted_wait {
    struct seen_wait seen; /* its `began` need only tell one wait of the thread from the next */
    place_t call_site;     /* or 0 */
    pid_t holder;
    uint64_t counted;
    bool is_announced;
};

struct counted_waits {
    struct counted_wait *all;
    size_t count;
};

/* ---- Finding the waits ---- */

static bool find_recorded_wait(struct recording *recording, pid_t thread, struct counted_wait *wait)
{
    for (size_t i = 0; i < WAIT_RECORDS; i++) {
        if (LOAD(recording->waits[i].thread) == (uint32_t)thread &&
            spk_sight_wait(recording, i, spk_os_now(), &wait->seen)) {
            wait->call_site =
                LOAD(recording->waits[i].depth) ? LOAD(recording->waits[i].frames[0]) : 0;
            return wait->seen.thread == thread;
        }
    }
    return false;
}

/* libc takes a mutex back inside a condition wait, where no wrapper sees it. */
static bool find_unrecorded_wait(pid_t thread, struct counted_wait *wait)
{
#ifdef __GLIBC__
    struct system_call call;
    struct task_status status;
    pthread_mutex_t mutex;

    if (!read_task_call(thread, &call) || call.number != SYS_futex ||
        ((int)call.arguments[1] & FUTEX_CMD_MASK) != FUTEX_WAIT || call.arguments[3])
        return false;

    const struct iovec here = {&mutex, sizeof mutex};
    const struct iovec there = {(void *)(uintptr_t)call.arguments[0], sizeof mutex};
    if (process_vm_readv(thread, &here, 1, &there, 1, 0) != (ssize_t)sizeof mutex ||
        !glibc_mutex_is_plausible(&mutex) || glibc_mutex_holder(&mutex) - 1 >= PID_LIMIT ||
        !glibc_mutex_sleeps_on(&mutex, (uint32_t)call.arguments[2]) ||
        !read_task_status(thread, &status))
        return false;
    wait->seen =
        (struct seen_wait){NULL, 0, thread, KIND_LIBC_MUTEX, call.arguments[0], status.switches};
    return true;
#else
    (void)thread, (void)wait;
    return false;
#endif
}

/* spinpark's own waiters speak for themselves, and a wait for a semaphore may be idle. */
static void add_wait(struct counted_waits *waits, struct recording *recording, pid_t process,
                     pid_t thread)
{
    struct counted_wait wait = {.holder = 0};

    if ((!find_recorded_wait(recording, thread, &wait) && !find_unrecorded_wait(thread, &wait)) ||
        wait.seen.kind < KIND_LIBC_SPINLOCK || wait.seen.kind == KIND_SEMAPHORE)
        return;
    wait.seen.process = process;
    (void)spk_read_holder(&wait.seen, &wait.holder);
    APPEND(waits->all, waits->count, wait);
}

/* The program can write any id into the recording, so the kernel says who may get a signal. */
static struct counted_waits find_waits_of_descendants(struct recording *recording)
{
    struct counted_waits waits = {NULL, 0};
    pid_t *processes = NULL;
    size_t count = 0;

    APPEND(processes, count, getpid());
    for (size_t i = 0; i < count; i++) {
        size_t thread_count = 0;
        pid_t *threads = list_tasks(processes[i], &thread_count);

        for (size_t j = 0; threads && j < thread_count; j++) {
            add_children(threads[j], &processes, &count);
            if (i > 0)
                add_wait(&waits, recording, processes[i], threads[j]);
        }
        free(threads);
    }
    free(processes);
    return waits;
}

/* ---- Counting and announcing ---- */

static bool is_for_same_lock(const struct counted_wait *a, const struct counted_wait *b)
{
    return a->seen.process == b->seen.process && a->seen.address == b->seen.address;
}

static bool is_stopped(pid_t thread)
{
    struct task_status status;
    return !read_task_status(thread, &status) || status.state == 'T' || status.state == 't';
}

/* A lock is announced once, until it changes hands. Those who sat through that then count anew. */
static void carry_over(struct counted_wait *wait, struct counted_waits before, uint64_t time)
{
    for (const struct counted_wait *old = before.all; old && old < before.all + before.count;
         old++) {
        const bool is_same_hold = old->holder == wait->holder;

        if (!is_for_same_lock(old, wait))
            continue;
        wait->is_announced |= old->is_announced && is_same_hold;
        if (old->seen.thread == wait->seen.thread && old->seen.began == wait->seen.began &&
            (is_same_hold || !old->is_announced))
            wait->counted = old->counted + (is_stopped(wait->seen.thread) ? 0 : time);
    }
}

static void add_call_site(struct text *text, const struct recording *recording, place_t place)
{
    struct module_record module = recording->modules[module_at(place) % MODULE_RECORDS];

    module.path[sizeof module.path - 1] = '\0';
    if (module_at(place))
        spk_text_add(text, " at %s+0x%llx", module.path, (unsigned long long)offset_at(place));
}

/* Returns false if stderr had no room. */
static bool announce(const struct recording *recording, const struct counted_wait *wait)
{
    const bool aborts = setting(SETTING_STUCK_ACTION) == STUCK_ABORT;
    spinpark_stuck_t stuck = {.lock = (const void *)(uintptr_t)wait->seen.address,
                              .waited = wait->counted,
                              .waiter = (uint64_t)wait->seen.thread,
                              .holder = (uint64_t)wait->holder,
                              .holder_state = SPINPARK_HOLDER_UNKNOWN};
    struct task_status holder;
    char line[BUFSIZ];
    struct text text = spk_text_in(line, sizeof line);

    if (wait->holder)
        stuck.holder_state = read_task_status(wait->holder, &holder) && !has_exited(&holder)
                                 ? SPINPARK_HOLDER_ALIVE
                                 : SPINPARK_HOLDER_DEAD;
    stuck_add_diagnosis(&text, &stuck, aborts);
    stuck_add_waiter(&text, &stuck);
    add_call_site(&text, recording, wait->call_site);

    const bool is_written = spk_log_through(spk_os_write_at_once, STDERR_FILENO, "%s", line);
    if (aborts)
        (void)kill(wait->seen.process, SIGABRT);
    return is_written;
}

void check_for_stuck_waits(struct recording *recording)
{
    static struct counted_waits before;
    static uint64_t checked_at;
    const uint64_t patience = setting(SETTING_STUCK_AFTER);
    const uint64_t slice = stuck_slice(patience);
    const uint64_t now = spk_os_now();

    if (patience == NEVER || now - checked_at < slice)
        return;

    /* Ctrl-Z stops the command too, so a long gap does not count in full. */
    const uint64_t time = min_u64(now - checked_at, 2 * slice);
    const struct counted_waits waits = find_waits_of_descendants(recording);

    for (size_t i = 0; i < waits.count; i++)
        carry_over(&waits.all[i], before, time);
    for (size_t i = 0; i < waits.count; i++) {
        const struct counted_wait *wait = &waits.all[i];

        if (wait->is_announced || wait->counted < patience || !announce(recording, wait))
            continue;
        for (size_t j = 0; j < waits.count; j++)
            waits.all[j].is_announced |= is_for_same_lock(&waits.all[j], wait);
    }
    free(before.all);
    before = waits;
    checked_at = now;
}
