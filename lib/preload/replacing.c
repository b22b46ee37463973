/* Decides what the mutex preload may replace: at load, and again if another libc comes. */
#include "libc.h"

#include "replacing.h"

#include "base/bits.h"
#include "base/checkers.h"
#include "base/log.h"
#include "glibc/mutex.h"
#include "glibc/redirect.h"
#include "glibc/thread.h"
#include "os/linux/confine.h"
#include "settings/control.h"
#include "sync/reader_table.h"
#include "wait/slow_path.h"

#include <errno.h>

volatile uint32_t spk_replaceable = REPLACE_UNDECIDED;
RACES_BY_DESIGN(spk_replaceable);

int spk_thread_id_word;

/* ---- Making sure that no code is bound to glibc where it would miss what happens in front ---- */

/* glibc's own signal cannot see a waiter that spins. */
static const char *const condition_names[] = {
    "pthread_cond_signal",
    "pthread_cond_broadcast",
    "pthread_cond_destroy",
    "pthread_cond_wait",
    "pthread_cond_timedwait",
    "pthread_cond_clockwait",
    "cnd_signal",
    "cnd_broadcast",
    "cnd_destroy",
    "cnd_wait",
    "cnd_timedwait",
    NULL,
};

/* glibc's own writer would wait for ever for the table of readers to close. */
static const char *const writer_names[] = {
    "pthread_rwlock_wrlock",
    "pthread_rwlock_trywrlock",
    "pthread_rwlock_timedwrlock",
    "pthread_rwlock_clockwrlock",
    "__pthread_rwlock_wrlock",
    "__pthread_rwlock_trywrlock",
#if __TIMESIZE == 32
    "__pthread_rwlock_timedwrlock64",
    "__pthread_rwlock_clockwrlock64",
#endif
    NULL,
};

#define OBSERVER "libspinpark-observe.so"

static const char is_wrapped[] = "another library wraps their functions";
static const char loads_libc[] = "the program loads a second libc with dlmopen";
static const char too_late[] = "this build cannot act before other libraries' constructors";

static struct group {
    struct redirection redirection;
    const char *objection;
} conditions = {{.names = condition_names, .ally = OBSERVER}, too_late},
  writers = {{.names = writer_names, .ally = OBSERVER}, too_late};

static struct redirection watch_for_libcs;

static void say(const char *what, const char *why)
{
    if (setting(SETTING_VERBOSE))
        spk_log_to(spk_stderr_for(SETTING_VERBOSE), "%s are left to libc: %s", what, why);
}

#ifdef REDIRECTS_AT_RELOCATION

/*
 * Its conditions cannot be redirected: a cancelled thread would meet two unwinders. So from now on
 * no waiter spins. Its writers can, and must, since only this library's close an open table.
 */
static void meet_second_libc(void)
{
    const int saved_errno = errno;

    if (is_replaceable(REPLACE_CONDITION | REPLACE_READERS) && !has_second_libc())
        say("conditions and counts of readers", loads_libc);
    set_flag(&spk_replaceable, SECOND_LIBC, true);
    spk_conditions_await_spinners();
    if (is_replaceable(REPLACE_READERS))
        spk_redirect_other_libcs(writer_names);
    errno = saved_errno;
}

static void redirect(struct group *group)
{
    if (!spk_is_only_wrapper(&group->redirection))
        group->objection = is_wrapped;
    else if (!(group->objection = spk_watch_for_libcs(&watch_for_libcs, meet_second_libc)))
        group->objection = spk_redirect(&group->redirection);
}

static void do_nothing(void)
{
}

/*
 * Other libraries' constructors run before a preload's, and one of them may load a plugin. The
 * loader calls a resolver before them all, though libc and the settings are not ready by then.
 */
__attribute__((used)) static void (*redirect_at_relocation(void))(void)
{
    redirect(&conditions);
    redirect(&writers);
    return do_nothing;
}

INTERNAL void spk_need_resolver(void) __attribute__((ifunc("redirect_at_relocation")));

#else
#define spk_need_resolver() ((void)0)
#endif

/* ---- Deciding ---- */

static const char *objection_to_everything(void)
{
    if (arch_load(&spk_slow_path) & SLOW_SANITIZER)
        return "a race checker is watching them";
    if (!GLIBC(pthread_mutex_clocklock))
        return "it is older than glibc 2.32";
    spk_thread_id_word = glibc_thread_find_id(GLIBC(pthread_getcpuclockid));
    if (spk_thread_id_word < 0)
        return "this libc's threads are not those that spinpark knows";
    return glibc_mutex_objection(GLIBC(pthread_mutex_lock), GLIBC(pthread_mutex_unlock),
                                 *glibc_thread_id_at(spk_thread_id_word));
}

static const char *objection_to_table(void)
{
    if (!spk_can_redirect_other_libcs())
        return "it is older than glibc 2.34";
    return spk_common->is_common ? writers.objection : "their table may be replaced";
}

static uint32_t unless(const char *objection, uint32_t kind, const char *what)
{
    if (objection)
        say(what, objection);
    return objection ? 0 : kind;
}

static uint32_t find_replaceable(uint32_t wanted)
{
    const char *objection = objection_to_everything();
    uint32_t kinds = 0;

    if (wanted & REPLACE_MUTEX)
        kinds |= unless(objection ? objection : spk_mutexes_start(), REPLACE_MUTEX, "mutexes");
    if (wanted & REPLACE_CONDITION) {
        const char *known = objection ? objection : conditions.objection;
        kinds |= unless(known ? known : spk_conditions_start(), REPLACE_CONDITION, "conditions");
    }
    if (wanted & REPLACE_RWLOCK) {
        if (!objection && writers.objection == is_wrapped)
            objection = is_wrapped;
        kinds |= unless(objection ? objection : spk_rwlocks_start(), REPLACE_RWLOCK,
                        "reader-writer locks");
    }
    if (kinds & REPLACE_RWLOCK)
        kinds |= unless(objection_to_table(), REPLACE_READERS, "counts of readers");
    return kinds;
}

/* Other libraries' constructors may have started threads. */
static void publish(uint32_t kinds)
{
    uint32_t before;

    do {
        before = arch_load(&spk_replaceable);
    } while (!arch_cas_release(&spk_replaceable, before, /* pairs with each kind's first fence */
                               kinds | (before & SECOND_LIBC)));
}

/* Runs after spk_start(). */
__attribute__((constructor(102))) static void decide(void)
{
    const int saved_errno = errno;

    spk_need_resolver();
    if (spk_os_is_confined())
        return;
    if (has_second_libc())
        conditions.objection = loads_libc;

    const uint32_t kinds = find_replaceable((uint32_t)setting(SETTING_REPLACE));
    if (!(kinds & REPLACE_CONDITION))
        spk_undo_redirection(&conditions.redirection);
    if (!(kinds & REPLACE_READERS))
        spk_undo_redirection(&writers.redirection);
    if (!(kinds & (REPLACE_CONDITION | REPLACE_READERS)))
        spk_undo_redirection(&watch_for_libcs);
    publish(kinds);
    errno = saved_errno;
}
