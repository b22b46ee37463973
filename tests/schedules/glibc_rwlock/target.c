/* The preloaded pthread_rwlock_* functions. All calls share one stack, so each names its row. */
#include "glibc/rwlock.h"
#include "preload/libc.h"

#include <errno.h>
#include <stdlib.h>

#include "foreign.h"

#undef NEXT
#undef GLIBC
#define NEXT(name)  foreign_##name
#define GLIBC(name) foreign_##name

#define glibc_rwlock_word(lock) arch_load(&((const pthread_rwlock_t *)(lock))->__data.__readers)
#define glibc_rwlock_own(...)   ((void)0) /* the stand-ins keep only the count */
#define OPENS_AFTER             1U

#include "sync/reader_table.h"

#define ROWS_IN_USE    3
#define ROW(index)     (&spk_common->rows[index])
#define own_row()      ROW(call_history()->row)
#define own_identity() call_history()->row

#include "preload/rwlock_readers.h"

#ifdef FAULTS
#include "planted.h"
#endif

#include "preload/pthread_rwlock.c" /* NOLINT(bugprone-suspicious-include): under those macros */

#include "memory.h"
#include "rules.h"
#include "setup.h"
#include "views.h"
#include "waiting.h"

volatile uint32_t spk_replaceable;
int spk_thread_id_word;
static const uint32_t thread_id = 1;

uint64_t spk_os_thread_id(void)
{
    return 1;
}

#define IN_ROW(index, name, function)                                                              \
    static int name(void *lock)                                                                    \
    {                                                                                              \
        call_history()->row = index;                                                               \
        return function(lock);                                                                     \
    }

IN_ROW(1, read_here, pthread_rwlock_rdlock)
IN_ROW(1, unlock_here, pthread_rwlock_unlock)
IN_ROW(2, read_there, pthread_rwlock_rdlock)
IN_ROW(2, unlock_there, pthread_rwlock_unlock)
IN_ROW(1, write_here, pthread_rwlock_wrlock)
IN_ROW(1, try_write_here, pthread_rwlock_trywrlock)
IN_ROW(0, read_in_libc, foreign_pthread_rwlock_rdlock)
IN_ROW(0, unlock_in_libc, foreign_pthread_rwlock_unlock)

const unsigned target_kinds = PRELOADED;
const unsigned target_word_size = 0;
const struct action target_actions[] = {
    {'R', READS, read_here, unlock_here},      {'S', READS, read_there, unlock_there},
    {'M', READS, read_here, unlock_there},     {'B', READS, read_here, unlock_in_libc},
    {'F', READS, read_in_libc, unlock_here},   {'W', 0, write_here, unlock_here},
    {'T', TRIES, try_write_here, unlock_here}, {0, 0, NULL, NULL},
};

/* It has no mutex for the rules to watch. */
unsigned target_lock_state(const void *lock)
{
    (void)lock;
    return 0;
}

/* Zeroes are a free lock. An earlier one at its address has left a slot. */
void target_init(void *lock, enum lock_kind kind)
{
    (void)kind;
    own_id_at = &thread_id;
    spk_replaceable = REPLACE_RWLOCK | REPLACE_READERS;
    if (lock != memory_lock(0, 0))
        return;
    spk_common->rows_dealt = ROWS_IN_USE;
    arch_store_wide(slot_in(ROW(2), lock), (uintptr_t)lock);
    if (scenario.options & OPEN_TABLE)
        table_open(lock);
}

/* ---- The rules. A thread is HOLDING from its lock's return to its unlock's first write. ---- */

static void accesses(struct state *state, struct thread *thread, int cell)
{
    const enum request_kind kind = request_of(thread)->kind;

    (void)state;
    if (memory_cells[cell].lock != NO_LOCK && thread->is_overtaken)
        rules_fail("access after release");
    if (thread->phase == HOLDING && kind != REQUEST_LOAD)
        thread->phase = RELEASED;
    if (kind == REQUEST_UPDATE && memory_cells[cell].size == sizeof(uintptr_t))
        paths_reached |= has_trait(thread, READS) ? READ_IN_SLOT : GATHERED;
}

static void wrote(struct state *state, struct thread *thread, unsigned before, unsigned after)
{
    (void)state, (void)thread, (void)before, (void)after;
}

static void acquired(struct state *state, struct thread *thread)
{
    for (struct thread *other = state->threads; other < state->threads + thread_count; other++) {
        if (!is_releasing(other) || (has_trait(thread, READS) && has_trait(other, READS)))
            continue;
        if (other->phase == HOLDING)
            rules_fail("broken exclusion");
        other->is_overtaken = true;
    }
    if (!(has_trait(thread, READS) ? views_use_shared : views_use_exclusively)(state, thread))
        rules_fail("data race");
    thread->phase = HOLDING;
}

static void returned(struct state *state, struct thread *thread, int result)
{
    if (result != 0 && !(result == EBUSY && has_trait(thread, TRIES) && !is_releasing(thread)))
        rules_fail("an undocumented result");
    else if (is_releasing(thread))
        thread->phase = ACQUIRING;
    else if (result == 0)
        acquired(state, thread);
    thread->is_overtaken = false;
}

static bool never(const struct state *state, const struct thread *thread)
{
    (void)state, (void)thread;
    return false;
}

/* The sum at the top of rwlock_readers.h, and any writer. */
static unsigned holds(const void *object)
{
    pthread_rwlock_t *lock = (pthread_rwlock_t *)object;
    unsigned sum = arch_load(count_of(lock)) & ~GLIBC_WRITE_PHASE;

    for (uint32_t row = 0; row < ROWS_IN_USE && table_is_open(lock); row++)
        sum += arch_load_wide(slot_in(ROW(row), lock)) ? GLIBC_ONE_READER : 0;
    return (sum - (table_is_open(lock) ? TABLE_SHARE * GLIBC_ONE_READER : 0)) |
           arch_load(state_of(lock)) / ONE_SLEEPER;
}

static void at_end(const struct state *state)
{
    if (memory_inspect(state, state->threads, 0, holds))
        rules_fail("the lock does not end idle");
}

static const struct protocol protocol = {accesses, wrote, returned, never, never, at_end};
const struct protocol *const target_protocol = &protocol;
