#include "sightings.h"

#include "shared.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#ifdef __GLIBC__
#include "glibc/mutex.h"
#include "glibc/rwlock.h"
#endif

/* Fails, with errno set, unless it reads all of it. */
static bool read_from(const struct seen_wait *wait, uint64_t address, void *bytes, size_t size)
{
    const struct iovec here = {bytes, size};
    const struct iovec there = {(void *)(uintptr_t)address, size};

    errno = wait->may_be_read ? EFAULT : EPERM;
    return wait->may_be_read &&
           process_vm_readv(wait->thread, &here, 1, &there, 1, 0) == (ssize_t)size;
}

/* A waiter that has jumped out of its wait soon overwrites its own copy of the time. */
static bool still_waits(const struct seen_wait *seen, uint64_t began_at)
{
    uint64_t began = 0;

    if (read_from(seen, began_at, &began, sizeof began))
        return began == seen->began;
    return errno != ESRCH && errno != EFAULT &&
           (syscall(SYS_tgkill, seen->process, seen->thread, 0) == 0 || errno == EPERM);
}

bool spk_sight_wait(struct recording *recording, size_t index, uint64_t now, thread_test *may_read,
                    struct seen_wait *seen)
{
    const struct wait_record *wait = &recording->waits[index];
    struct sighting *sighting = &recording->sightings[index];
    const uint64_t began = OBSERVE(wait->began); /* pairs with the waiter's publishing */

    if (!began || began >= now)
        return false;
    if (sighting->began != began)
        *sighting = (struct sighting){.began = began};
    if (sighting->has_vanished)
        return false;
    *seen = (struct seen_wait){
        .record = wait,
        .sighting = sighting,
        .process = (pid_t)(LOAD(wait->process) % PID_LIMIT),
        .thread = (pid_t)(LOAD(wait->thread) % PID_LIMIT),
        .kind = index < LOCK_WAITS
                    ? LOAD(recording->locks[LOAD(wait->lock) % LOCK_RECORDS].kind) % KINDS
                    : KIND_LIBC_MUTEX,
        .address = LOAD(wait->address),
        .began = began,
    };
    seen->may_be_read = may_read(seen->thread);

    const bool waits = still_waits(seen, LOAD(wait->began_at));
    if (OBSERVE(wait->began) != began)
        return false;
    sighting->has_vanished = !waits;
    if (waits)
        sighting->seen_at = now;
    return waits;
}

bool spk_read_holder(const struct seen_wait *wait, pid_t *holder)
{
    struct semaphore_note note;

    *holder = 0;
    if (wait->kind == KIND_SEMAPHORE &&
        read_from(wait, LOAD(wait->record->holder_note), &note, sizeof note) &&
        note.semaphore == wait->address)
        *holder = (pid_t)(note.holder % PID_LIMIT);
#ifdef __GLIBC__
    pthread_mutex_t mutex;
    pthread_rwlock_t rwlock;

    if ((wait->kind == KIND_LIBC_MUTEX || wait->kind == KIND_REPLACED_MUTEX) &&
        read_from(wait, wait->address, &mutex, sizeof mutex)) {
        *holder = (pid_t)(glibc_mutex_holder(&mutex) % PID_LIMIT);
        return true;
    }
    if ((wait->kind == KIND_LIBC_RWLOCK || wait->kind == KIND_REPLACED_RWLOCK) &&
        read_from(wait, wait->address, &rwlock, sizeof rwlock))
        *holder = (pid_t)(glibc_rwlock_writer(&rwlock) % PID_LIMIT);
#endif
    return *holder != 0;
}

void spk_sight_all_waits(struct recording *recording, uint64_t now, thread_test *may_read)
{
    struct seen_wait seen;
    pid_t holder = 0;

    for (size_t i = 0; i < LOCK_WAITS; i++)
        if (spk_sight_wait(recording, i, now, may_read, &seen) && spk_read_holder(&seen, &holder))
            seen.sighting->holder = (uint32_t)holder;
}
