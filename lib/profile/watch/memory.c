/* Watches shared memory come and go, since each process may map a lock at another address. */
#include "watch.h"

#include "profile/format/recording.h"

#include <stdarg.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>

/* Memory without a file is shared with forks alone, which inherit its id. */
static uint64_t id_of_mapping(const void *start, int flags, int fd, uint64_t offset)
{
    const int saved_errno = errno;
    struct stat file;
    volatile uint32_t *call = flags & MAP_ANONYMOUS ? NULL : WATCHER.unusual_call_begin();
    const bool has_file = call && fstat(fd, &file) == 0 && S_ISREG(file.st_mode);

    if (call)
        WATCHER.unusual_call_end(call);
    errno = saved_errno;
    return has_file ? mixed(mixed(mixed(1, file.st_dev), file.st_ino), 0) + offset
                    : mixed(mixed(mixed(2, (uintptr_t)start), WATCHER.now()), 0);
}

static void *note_mapping(void *start, size_t length, int protection, int flags, int fd,
                          uint64_t offset)
{
    const bool may_hold_locks = (flags & MAP_SHARED) && (protection & PROT_WRITE);

    if (start != MAP_FAILED)
        WATCHER.mapped((uintptr_t)start, length,
                       may_hold_locks ? id_of_mapping(start, flags, fd, offset) : 0);
    return start;
}

/* The headers would give both the same name. */
#define WRAP_MMAP(name, offset_type)                                                               \
    EXPORTED void *watch_##name(void *, size_t, int, int, int, offset_type) __asm__(#name);        \
    EXPORTED void *watch_##name(void *hint, size_t length, int protection, int flags, int fd,      \
                                offset_type offset)                                                \
    {                                                                                              \
        void *start = CALL_NEXT(#name, GLIBC_CURRENT, watch_##name)(hint, length, protection,      \
                                                                    flags, fd, offset);            \
        return note_mapping(start, length, protection, flags, fd, (uint64_t)offset);               \
    }

#ifdef __GLIBC__
WRAP_MMAP(mmap, __off_t)
WRAP_MMAP(mmap64, __off64_t)
#else
WRAP_MMAP(mmap, off_t)
#endif

EXPORTED int munmap(void *start, size_t length)
{
    WATCHER.mapped((uintptr_t)start, length, 0); /* while no other mapping can take its place */
    return CALL_NEXT("munmap", GLIBC_CURRENT, munmap)(start, length);
}

EXPORTED void *mremap(void *start, size_t length, size_t new_length, int flags, ...)
{
    const uint64_t id = WATCHER.shared_id((uintptr_t)start);
    va_list rest;

    va_start(rest, flags);
    void *place = flags & ~MREMAP_MAYMOVE ? va_arg(rest, void *) : NULL;
    va_end(rest);

    void *moved =
        CALL_NEXT("mremap", GLIBC_CURRENT, mremap)(start, length, new_length, flags, place);
    if (id && moved != MAP_FAILED) {
        WATCHER.mapped((uintptr_t)start, length, 0);
        WATCHER.mapped((uintptr_t)moved, new_length, id);
    }
    return moved;
}

/* Its entry outlasts shmdt(), until the addresses are mapped again. */
EXPORTED void *shmat(int segment, const void *hint, int flags)
{
    void *start = CALL_NEXT("shmat", GLIBC_CURRENT, shmat)(segment, hint, flags);
    const int saved_errno = errno;
    volatile uint32_t *call = start == (void *)-1 ? NULL : WATCHER.unusual_call_begin();
    struct shmid_ds status;

    if (call && shmctl(segment, IPC_STAT, &status) == 0)
        WATCHER.mapped((uintptr_t)start, status.shm_segsz, mixed(mixed(3, (uint64_t)segment), 0));
    if (call)
        WATCHER.unusual_call_end(call);
    errno = saved_errno;
    return start;
}
