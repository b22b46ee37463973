/*
 * dlmopen() loads a second libc, whose code would miss a waiter that spins and wait for ever for an
 * open table of readers. A process that is known at load to call it uses neither (redirect.c). This
 * is for one that calls it unannounced.
 */
#include "conditions.h"

#include "base/bits.h"
#include "base/log.h"
#include "settings/control.h"

#include <errno.h>
#include <string.h>

static OUT_OF_LINE void stand_down(void)
{
    const int saved_errno = errno;

    if (setting(SETTING_VERBOSE) && !has_second_libc())
        spk_log_to(spk_stderr_for(SETTING_VERBOSE),
                   "conditions and counts of readers are left to libc: the program calls dlmopen");
    set_flag(&spk_replaceable, SECOND_LIBC, true);
    if (conditions_are_ours())
        spk_conditions_await_spinners();
    errno = saved_errno;
}

/* Tables that are open stay so until a writer closes them, as only this library's writers do. */
static OUT_OF_LINE void *load_with_our_writers(Lmid_t space, const char *file, int mode)
{
    void *handle = NEXT(dlmopen)(space, file, mode);

    if (handle)
        spk_redirect_writers_in(handle);
    return handle;
}

/* For any other name glibc searches its caller's RUNPATH, so the wrapper must make a tail call. */
static bool is_plain_path(const char *file)
{
    return file && strchr(file, '/') && !strchr(file, '$');
}

EXPORTED void *dlmopen(Lmid_t space, const char *file, int mode)
{
    if (space != LM_ID_BASE) {
        stand_down();
        if (is_replaceable(REPLACE_READERS) && is_plain_path(file))
            return load_with_our_writers(space, file, mode);
    }
    return NEXT(dlmopen)(space, file, mode);
}
