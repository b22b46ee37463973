/* Programs from before 2003, and unversioned ones, have conditions of another layout (next.h). */
#include "libc.h"

#include "base/checkers.h"

#ifdef GLIBC_OLD_COND_VERSION

static struct libc_functions old;
RACES_BY_DESIGN(old);

static uintptr_t look_up_old(volatile uintptr_t *function, const char *name)
{
    arch_store_wide(function, spk_glibc_next(name, GLIBC_OLD_COND));
    return arch_load_wide(function);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): these are lists */
#define PASS_ON(name, parameters, arguments)                                                       \
    GLIBC_OLD_COND_WRAPPER(int, name, parameters)                                                  \
    {                                                                                              \
        return LOOKED_UP(old, look_up_old, name) arguments;                                        \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

PASS_ON(pthread_cond_signal, (pthread_cond_t * cond), (cond))
PASS_ON(pthread_cond_broadcast, (pthread_cond_t * cond), (cond))
PASS_ON(pthread_cond_destroy, (pthread_cond_t * cond), (cond))
PASS_ON(pthread_cond_wait, (pthread_cond_t * cond, pthread_mutex_t *mutex), (cond, mutex))
PASS_ON(pthread_cond_timedwait,
        (pthread_cond_t * cond, pthread_mutex_t *mutex, const struct timespec *time),
        (cond, mutex, time))

#endif
