#include "control.h"

#include "choices.h"
#include "environment.h"
#include "observer.h"
#include "spinpark.h"
#include "stuck.h"
#include "watch.h"

#include <errno.h>
#include <pthread.h>

/* Held to choose or describe a setting. No lock path takes it. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static bool started;

static void put_into_effect(enum setting_id id)
{
    if (id == SETTING_MEMBARRIER)
        spk_watch_allow_plain_release(setting(id) != 0);
    else if (id == SETTING_STUCK_AFTER)
        spk_stuck_track_holders(setting(id) != NEVER);
}

bool spk_settings_start(bool complain)
{
    (void)pthread_mutex_lock(&turn);
    const bool good = spk_read_environment(complain);
    for (int id = 0; id < SETTINGS; id++)
        put_into_effect((enum setting_id)id);
    started = true;
    (void)pthread_mutex_unlock(&turn);
    return good;
}

void spk_settings_after_fork(void)
{
    (void)pthread_mutex_init(&turn, NULL);
}

static enum setting_id find(const char *name)
{
    return name ? spk_setting_named(spk_span_of(name)) : SETTINGS;
}

EXPORTED int spinpark_set(const char *name, const char *value)
{
    const enum setting_id id = find(name);
    if (id == SETTINGS)
        return ENOENT;
    const struct parsed parsed = spk_parse_setting(&spk_setting_rows[id], value ? value : "");
    if (parsed.problem)
        return EINVAL;

    const int saved_errno = errno;
    (void)pthread_mutex_lock(&turn);
    const bool running = started;
    spk_choose(id, &parsed);
    if (running)
        put_into_effect(id);
    (void)pthread_mutex_unlock(&turn);

    /* Outside the mutex: this can wait for the loader, in which a constructor may be calling us. */
    if (running && (id == SETTING_REPORT || id == SETTING_REPORT_EVERY))
        spk_observer_start();
    errno = saved_errno;
    return 0;
}

EXPORTED int spinpark_get(const char *name, char *value, size_t size)
{
    const enum setting_id id = find(name);
    struct text text = spk_text_in(value, size);
    if (id == SETTINGS)
        return ENOENT;

    (void)pthread_mutex_lock(&turn);
    spk_describe_in_force(&text, id);
    (void)pthread_mutex_unlock(&turn);
    if (text.length < size)
        return 0;
    /* The beginning of a value could pass for another value. */
    (void)spk_text_in(value, size);
    return ERANGE;
}
