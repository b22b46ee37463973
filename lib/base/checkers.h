/*
 * What the library tells Helgrind and DRD, which know nothing of atomics. Outside Valgrind a
 * request is a few instructions that do nothing. A build without Valgrind's headers makes none.
 */
#ifndef SPK_CHECKERS_H
#define SPK_CHECKERS_H

#include <stdbool.h>
#include <stddef.h>

#if defined(__GNUC__) && defined(__ELF__) && defined(__has_include)
#if __has_include(<valgrind/helgrind.h>)
#include <valgrind/helgrind.h> /* DRD answers the same requests */
#define HAS_CHECKERS
#endif
#endif

#if defined(HAS_CHECKERS) && !defined(NVALGRIND)

/* Exempts memory from checking until it is freed. Returns whether a checker took notice. */
static inline bool checkers_ignore(const volatile void *memory, size_t size)
{
    return VALGRIND_DO_CLIENT_REQUEST_EXPR(1, _VG_USERREQ__HG_ARANGE_MAKE_UNTRACKED, memory, size,
                                           0, 0, 0) == 0;
}

/* DRD allows one kind of object at an address, and a pthread object may later have the lock's. */
static inline const volatile char *checkers_tag(const volatile void *lock)
{
    return (const volatile char *)lock + 1;
}

#define checkers_acquire(lock) ANNOTATE_HAPPENS_AFTER(checkers_tag(lock))
#define checkers_release(lock) ANNOTATE_HAPPENS_BEFORE(checkers_tag(lock))
#define checkers_forget(lock)  ANNOTATE_HAPPENS_BEFORE_FORGET_ALL(checkers_tag(lock))

/* Around an access that is meant to be wrong. */
#define checkers_look_away()  VALGRIND_DISABLE_ERROR_REPORTING
#define checkers_look_again() VALGRIND_ENABLE_ERROR_REPORTING

/* Goes after the definition of each static variable that threads store to without a mutex. */
#define RACES_BY_DESIGN(variable)                                                                  \
    __attribute__((constructor(101))) static void exempt_##variable(void)                          \
    {                                                                                              \
        (void)checkers_ignore(&(variable), sizeof(variable));                                      \
    }                                                                                              \
    struct takes_a_semicolon

#else

static inline bool checkers_ignore(const volatile void *memory, size_t size)
{
    (void)memory, (void)size;
    return false;
}

#define checkers_look_away()      ((void)0)
#define checkers_look_again()     ((void)0)
#define checkers_acquire(lock)    ((void)(lock))
#define checkers_release(lock)    ((void)(lock))
#define checkers_forget(lock)     ((void)(lock))
#define RACES_BY_DESIGN(variable) struct takes_a_semicolon

#endif

#endif
