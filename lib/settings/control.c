#include "control.h"

#include "arch.h"
#include "base/checkers.h"
#include "base/own_mutex.h"
#include "base/stderr.h"
#include "choices.h"
#include "environment.h"
#include "spinpark.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

/* Held to choose or describe a setting. No lock path takes it. */
static pthread_mutex_t mutex = OWN_MUTEX_INIT;

/* NULL until the library has started. */
static apply_setting *apply;

static volatile uint32_t is_set_by_call[SETTINGS];
RACES_BY_DESIGN(is_set_by_call);

bool spk_settings_start(bool complain, apply_setting *on_change)
{
    (void)pthread_mutex_lock(&mutex);
    const bool good = spk_read_environment(complain);
    apply = on_change;
    for (int id = 0; id < SETTINGS; id++)
        apply((enum setting_id)id);
    (void)pthread_mutex_unlock(&mutex);
    return good;
}

void spk_settings_after_fork(void)
{
    own_mutex_reset(&mutex);
}

static enum setting_id find(const char *name)
{
    return name ? spk_setting_named(spk_span_of(name)) : SETTINGS;
}

int spk_settings_change(const char *name, const char *value, enum setting_id *applied)
{
    const enum setting_id id = find(name);
    if (id == SETTINGS)
        return ENOENT;
    const struct parsed parsed = spk_parse_setting(&spk_setting_rows[id], value ? value : "");
    if (parsed.problem)
        return EINVAL;

    (void)pthread_mutex_lock(&mutex);
    arch_store(&is_set_by_call[id], 1);
    spk_choose(id, &parsed);
    if (apply) {
        apply(id);
        *applied = id;
    }
    (void)pthread_mutex_unlock(&mutex);
    return 0;
}

int spk_stderr_for(enum setting_id id)
{
    return arch_load(&is_set_by_call[id]) ? STDERR_FILENO : spk_original_stderr();
}

EXPORTED int spinpark_get(const char *name, char *value, size_t size)
{
    const enum setting_id id = find(name);
    struct text text = spk_text_in(value, size);
    if (id == SETTINGS)
        return ENOENT;

    (void)pthread_mutex_lock(&mutex);
    spk_describe_in_force(&text, id);
    (void)pthread_mutex_unlock(&mutex);
    if (text.length < size)
        return 0;
    /* The beginning of a value could pass for another value. */
    (void)spk_text_in(value, size);
    return ERANGE;
}
