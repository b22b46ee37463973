/* spinpark_t, in the encoding that SPINPARK_NATIVE_WORD names. */
#include "native.c" /* NOLINT(bugprone-suspicious-include): for its word_read() */

#include "check.h"
#include "first_release.h"
#include "waiting.h"

static int lock(void *word)
{
    return spinpark_lock(word);
}

static int try_lock(void *word)
{
    return spinpark_trylock(word);
}

static int timed_lock(void *word)
{
    return spinpark_lock_until(word, CLOCK_DEADLINE);
}

static int lock_in_no_time(void *word)
{
    return spinpark_lock_for(word, 0);
}

static int unlock(void *word)
{
    return spinpark_unlock(word);
}

const unsigned target_kinds = NATIVE;
const struct protocol *const target_protocol = &mutex_protocol;
const struct action target_actions[] = {
    {'L', 0, lock, unlock},           {'T', TRIES, try_lock, unlock},
    {'D', TIMED, timed_lock, unlock}, {'Z', IMPATIENT, lock_in_no_time, unlock},
    {'R', 0, old_lock, old_unlock},   {0, 0, NULL, NULL},
};

void target_init(void *word, enum lock_kind kind)
{
    CHECK_EQUAL(spinpark_init(word, kind == SHARED ? SPINPARK_SHARED : 0), 0);
}
