/* Prints what programs compiled against spinpark.h have built into them, for abi.sh to compare. */
#define SPINPARK_INLINE
#include <spinpark.h>

#include "turnstile.h"
#include "visitor.h"

#define TYPE(type)                                                                                 \
    printf("type %s: size %zu, alignment %zu\n", #type, sizeof(type), __alignof__(type))
#define FIELD(type, field)                                                                         \
    printf("field %s.%s: offset %zu, size %zu\n", #type, #field, offsetof(type, field),            \
           sizeof(((type *)NULL)->field))
#define CONSTANT(name) printf("constant %s: %d\n", #name, (int)(name))
#define FUNCTION(name, type)                                                                       \
    printf("function %s: %s\n", #name,                                                             \
           __builtin_types_compatible_p(__typeof__(name), type) ? #type : "changed")

static void print_types(void)
{
    TYPE(spinpark_t);
    TYPE(spinpark_cond_t);
    TYPE(spinpark_rwlock_t);

    TYPE(spinpark_stats_t);
    FIELD(spinpark_stats_t, contended);
    FIELD(spinpark_stats_t, spin_wins);
    FIELD(spinpark_stats_t, parks);
    FIELD(spinpark_stats_t, wakes);
    FIELD(spinpark_stats_t, rescues);
    FIELD(spinpark_stats_t, timeouts);

    TYPE(spinpark_stuck_t);
    FIELD(spinpark_stuck_t, size);
    FIELD(spinpark_stuck_t, lock);
    FIELD(spinpark_stuck_t, call_site);
    FIELD(spinpark_stuck_t, waited);
    FIELD(spinpark_stuck_t, waiter);
    FIELD(spinpark_stuck_t, holder);
    FIELD(spinpark_stuck_t, holder_state);

    CONSTANT(SPINPARK_SHARED);
    CONSTANT(SPINPARK_HOLDER_UNKNOWN);
    CONSTANT(SPINPARK_HOLDER_ALIVE);
    CONSTANT(SPINPARK_HOLDER_DEAD);
}

static void print_functions(void)
{
    FUNCTION(spinpark_cond_broadcast, int(spinpark_cond_t *));
    FUNCTION(spinpark_cond_destroy, int(spinpark_cond_t *));
    FUNCTION(spinpark_cond_init, int(spinpark_cond_t *, unsigned));
    FUNCTION(spinpark_cond_signal, int(spinpark_cond_t *));
    FUNCTION(spinpark_cond_wait, int(spinpark_cond_t *, spinpark_t *));
    FUNCTION(spinpark_cond_wait_for, int(spinpark_cond_t *, spinpark_t *, uint64_t));
    FUNCTION(spinpark_cond_wait_until, int(spinpark_cond_t *, spinpark_t *, uint64_t));
    FUNCTION(spinpark_destroy, int(spinpark_t *));
    FUNCTION(spinpark_get, int(const char *, char *, size_t));
    FUNCTION(spinpark_init, int(spinpark_t *, unsigned));
    FUNCTION(spinpark_is_locked, int(const spinpark_t *));
    FUNCTION(spinpark_lock, int(spinpark_t *));
    FUNCTION(spinpark_lock_for, int(spinpark_t *, uint64_t));
    FUNCTION(spinpark_lock_until, int(spinpark_t *, uint64_t));
    FUNCTION(spinpark_name, int(const volatile void *, const char *));
    FUNCTION(spinpark_now, uint64_t(void));
    FUNCTION(spinpark_on_stuck, spinpark_stuck_handler_t(void (*)(const spinpark_stuck_t *)));
    FUNCTION(spinpark_report, int(const char *));
    FUNCTION(spinpark_rwlock_destroy, int(spinpark_rwlock_t *));
    FUNCTION(spinpark_rwlock_init, int(spinpark_rwlock_t *, unsigned));
    FUNCTION(spinpark_rwlock_rdlock, int(spinpark_rwlock_t *));
    FUNCTION(spinpark_rwlock_rdlock_for, int(spinpark_rwlock_t *, uint64_t));
    FUNCTION(spinpark_rwlock_rdlock_until, int(spinpark_rwlock_t *, uint64_t));
    FUNCTION(spinpark_rwlock_rdunlock, int(spinpark_rwlock_t *));
    FUNCTION(spinpark_rwlock_tryrdlock, int(spinpark_rwlock_t *));
    FUNCTION(spinpark_rwlock_trywrlock, int(spinpark_rwlock_t *));
    FUNCTION(spinpark_rwlock_wrlock, int(spinpark_rwlock_t *));
    FUNCTION(spinpark_rwlock_wrlock_for, int(spinpark_rwlock_t *, uint64_t));
    FUNCTION(spinpark_rwlock_wrlock_until, int(spinpark_rwlock_t *, uint64_t));
    FUNCTION(spinpark_rwlock_wrunlock, int(spinpark_rwlock_t *));
    FUNCTION(spinpark_set, int(const char *, const char *));
    FUNCTION(spinpark_stats, int(spinpark_stats_t *, size_t));
    FUNCTION(spinpark_trylock, int(spinpark_t *));
    FUNCTION(spinpark_unlock, int(spinpark_t *));
    FUNCTION(spinpark_unlock_raced, int(spinpark_t *));
    FUNCTION(spinpark_version, const char *(void));
}

/* As one word, so that the baseline holds in either byte order. */
static void print_lock(const char *state, const spinpark_t *lock)
{
    printf("lock %s: 0x%08x\n", state, (unsigned)lock->opaque);
}

/* Processes that run different releases can meet on one shared lock. */
static void print_lock_states(void)
{
    spinpark_t lock = SPINPARK_INIT;
    print_lock("from SPINPARK_INIT", &lock);

    memset(&lock, 0xff, sizeof lock);
    CHECK_EQUAL(spinpark_init(&lock, SPINPARK_SHARED), 0);
    print_lock("shared, new", &lock);
    (spinpark_lock)(&lock);
    print_lock("shared, held", &lock);
    (spinpark_unlock)(&lock);
    print_lock("shared, released", &lock);
}

/* What SPINPARK_INLINE builds into callers. Each side must undo what the other has done. */
static void print_inlined_states(unsigned sharing)
{
    spinpark_t lock;

    CHECK_EQUAL(spinpark_init(&lock, sharing), 0);
    spinpark_lock(&lock);
    print_lock(sharing ? "shared, taken inline" : "private, taken inline", &lock);
    CHECK_EQUAL(spinpark_is_locked(&lock), 1);
    (spinpark_unlock)(&lock);
    (spinpark_lock)(&lock);
    print_lock(sharing ? "shared, taken by a call" : "private, taken by a call", &lock);
    spinpark_unlock(&lock);
    print_lock(sharing ? "shared, released inline" : "private, released inline", &lock);
    CHECK_EQUAL(spinpark_is_locked(&lock), 0);
}

static void print_words(const char *state, const uint32_t words[2])
{
    printf("%s: 0x%08x 0x%08x\n", state, (unsigned)words[0], (unsigned)words[1]);
}

/* The waiter is stopped, so that what a signal leaves for it can be seen. */
static void print_cond_states(void)
{
    const spinpark_cond_t fresh = SPINPARK_COND_INIT;
    struct turnstile *turnstile = new_turnstile(SPINPARK_SHARED);
    const uint32_t *words = turnstile->cond->opaque;

    print_words("cond from SPINPARK_COND_INIT", fresh.opaque);
    print_words("cond shared, new", words);
    const pid_t waiter = add_passengers(turnstile, IN_PROCESS, 1)->passengers[0].process;
    await_sleep(waiter);
    stop_process(waiter);
    print_words("cond shared, one asleep", words);
    issue_tickets(turnstile, 1, spinpark_cond_signal);
    print_words("cond shared, signalled", words);
    CHECK_EQUAL(kill(waiter, SIGCONT), 0);
    finish_passengers(turnstile);
    print_words("cond shared, left", words);
}

static void print_rwlock_states(void)
{
    const spinpark_rwlock_t fresh = SPINPARK_RWLOCK_INIT;
    spinpark_rwlock_t *lock = new_rwlock(SPINPARK_SHARED);

    print_words("rwlock from SPINPARK_RWLOCK_INIT", fresh.opaque);
    print_words("rwlock shared, new", lock->opaque);
    print_words("rwlock shared, one writer", enter_as(WRITER, lock)->opaque);
    leave_as(WRITER, lock);
    print_words("rwlock shared, one reader", enter_as(READER, lock)->opaque);
    print_words("rwlock shared, three readers", enter_as(READER, enter_as(READER, lock))->opaque);
    leave_as(READER, lock);
    leave_as(READER, lock);
    struct visitor *writer = start_visitor(WRITER, lock, UNTIMED, IN_PROCESS);
    await_sleep(writer->process);
    print_words("rwlock shared, one reader and a writer asleep", lock->opaque);
    make_way(READER, lock, writer);
    print_words("rwlock shared, released", lock->opaque);
}

int main(void)
{
    print_types();
    print_functions();
    print_lock_states();
    print_inlined_states(0);
    print_inlined_states(SPINPARK_SHARED);
    print_cond_states();
    print_rwlock_states();
    return 0;
}
