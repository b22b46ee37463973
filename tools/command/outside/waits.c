#include "waits.h"

#include "glibc/mutex.h"
#include "glibc/rwlock.h"
#include "glibc/waiting.h"
#include "runtimes.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LARGEST_ID        (1 << 22) /* Linux's */
#define LOCK_PI_ANY_CLOCK 13        /* FUTEX_LOCK_PI2, which older headers lack */

/* libc's own frames are no more than this many. */
#define FRAMES_OF_A_WAIT 6

const char *awaited_name(enum awaited_kind kind)
{
    static const char *const names[AWAITED_KINDS] = {
        [AWAITS_NOTHING] = "nothing",           [AWAITS_CONDITION] = "condition",
        [AWAITS_BARRIER] = "barrier",           [AWAITS_THREAD] = "thread",
        [AWAITS_SEMAPHORE] = "semaphore",       [AWAITS_FUTEX] = "futex",
        [AWAITS_MUTEX] = "pthread mutex",       [AWAITS_RWLOCK] = "pthread rwlock",
        [AWAITS_SPINLOCK] = "pthread spinlock", [AWAITS_STREAM] = "stdio lock",
        [AWAITS_SPINPARK] = "spinpark",         [AWAITS_SPINPARK_RWLOCK] = "spinpark rwlock",
        [AWAITS_FUTEX_LOCK] = "futex lock",     [AWAITS_RUNTIME_LOCK] = "runtime lock",
    };
    return names[kind];
}

/* ---- glibc's objects, known by their contents ---- */

/* Where a pthread_t has its id. That has not moved in many years, so it is found in our own. */
static uint64_t offset_of_thread_id(void)
{
    static uint64_t offset;
    const pid_t *words = (const pid_t *)pthread_self();

    if (!offset)
        for (const pid_t id = gettid(); words[offset / sizeof id] != id;)
            offset += sizeof id;
    return offset;
}

/* The id of a pthread_t, 0 if that has exited, or -1 if it is none. */
static pid_t id_of_thread(const struct space *space, uint64_t thread)
{
    struct glibc_thread_head head;
    pid_t id = 0;

    if (!thread || !read_memory(space, thread, &head, sizeof head) ||
        head.control_block != thread || head.self != thread ||
        !read_memory(space, thread + offset_of_thread_id(), &id, sizeof id))
        return -1;
    return id > 0 ? id : 0;
}

static bool read_held_mutex(const struct space *space, uint64_t address, pthread_mutex_t *mutex)
{
    return address % sizeof(uint32_t) == 0 &&
           read_memory(space, address, mutex, sizeof(pthread_mutex_t)) &&
           glibc_mutex_is_plausible(mutex) && glibc_mutex_holder(mutex) - 1 < LARGEST_ID;
}

static bool is_stream_lock(const struct space *space, uint64_t address)
{
    struct glibc_stream_lock lock;
    return read_memory(space, address, &lock, sizeof lock) && id_of_thread(space, lock.owner) >= 0;
}

static bool is_semaphore(const struct space *space, uint64_t address, bool is_private)
{
    struct glibc_semaphore semaphore;
    return read_memory(space, address, &semaphore, sizeof semaphore) &&
           semaphore.waiters - 1 < LARGEST_ID &&
           semaphore.is_shared == (is_private ? 0 : FUTEX_PRIVATE_FLAG);
}

static bool is_awaited_rwlock(const struct space *space, uint64_t address)
{
    pthread_rwlock_t lock;
    return read_memory(space, address, &lock, sizeof lock) && glibc_rwlock_is_awaited(&lock);
}

/* ---- Futex calls ---- */

struct futex_wait {
    uint64_t address;
    uint32_t command;
    uint32_t expected;
    bool is_private;
    bool has_timeout;
};

static struct futex_wait futex_wait_of(const struct system_call *call)
{
    const uint32_t operation = (uint32_t)call->arguments[1];
    return (struct futex_wait){call->arguments[0], operation & (uint32_t)FUTEX_CMD_MASK,
                               (uint32_t)call->arguments[2], (operation & FUTEX_PRIVATE_FLAG) != 0,
                               call->arguments[3] != 0};
}

static bool inherits_priority(struct futex_wait futex)
{
    return futex.command == FUTEX_LOCK_PI || futex.command == LOCK_PI_ANY_CLOCK;
}

bool is_futex_wait(const struct system_call *call)
{
    const struct futex_wait futex = futex_wait_of(call);

    /* A timed wait that was stopped once goes on under another number, with the same arguments. */
    if (call->number == SYS_restart_syscall)
        return futex.address >= (uint64_t)getpagesize() && futex.has_timeout &&
               (futex.command == FUTEX_WAIT_BITSET || (futex.is_private && !futex.command));
    return call->number == SYS_futex &&
           (futex.command == FUTEX_WAIT || futex.command == FUTEX_WAIT_BITSET ||
            inherits_priority(futex));
}

bool is_same_futex_wait(const struct system_call *call, const struct system_call *other)
{
    const struct futex_wait a = futex_wait_of(call);
    const struct futex_wait b = futex_wait_of(other);

    return is_futex_wait(call) && is_futex_wait(other) && a.address == b.address &&
           a.command == b.command && a.has_timeout == b.has_timeout &&
           call->stack_pointer == other->stack_pointer;
}

/* ---- Recognising ---- */

struct scene {
    struct target *target;
    const struct space *space;
    const struct capture *capture;
    const struct trace *trace;
    struct futex_wait futex;
};

/* Asks only of the frames that are in the same file as the system call. */
static bool is_in_libc_call(const struct scene *scene, const char *part_of_name)
{
    const struct images *images = &scene->target->images;
    const struct image *libc = image_at(images, scene->trace->frames[0]);
    size_t frames = 1;

    while (frames < scene->trace->depth && frames < FRAMES_OF_A_WAIT &&
           image_at(images, scene->trace->frames[frames]) == libc)
        frames++;
    return is_within(scene->target, scene->trace, frames, part_of_name);
}

static struct thread_wait waiting_for(const struct scene *scene, enum awaited_kind kind,
                                      uint64_t address)
{
    return (struct thread_wait){.kind = kind,
                                .address = address,
                                .has_deadline = scene->futex.has_timeout,
                                .is_handed_over = inherits_priority(scene->futex)};
}

static bool is_doomed_mutex(const struct space *space, uint64_t address, uint32_t flags)
{
    pthread_mutex_t mutex;
    return read_held_mutex(space, address, &mutex) &&
           (glibc_mutex_kind(&mutex) & GLIBC_INHERITS_PRIORITY) &&
           (glibc_mutex_word(&mutex) & flags) == flags;
}

/* The compiler may have kept only the address of the mutex's kind. Returns 0 for neither. */
static uint64_t doomed_mutex_at(const struct space *space, uint64_t pointer, uint32_t flags)
{
    const uint64_t by_kind = pointer - offsetof(pthread_mutex_t, __data.__kind);

    if (is_doomed_mutex(space, by_kind, flags))
        return by_kind;
    return is_doomed_mutex(space, pointer, flags) ? pointer : 0;
}

/* Returns 0 unless exactly one has these flags in its word. */
static uint64_t only_doomed_mutex(const struct scene *scene, uint32_t flags)
{
    const struct capture *capture = scene->capture;
    const uint64_t saved = (scene->futex.address - capture->call.stack_pointer) / sizeof(uint64_t);
    uint64_t found = 0;

    for (size_t i = 0; i < REGISTERS + saved && i < REGISTERS + capture->stack_size / 8; i++) {
        const uint64_t word = i >= REGISTERS           ? capture->stack[i - REGISTERS]
                              : capture->has_registers ? capture->registers[i]
                                                       : 0;
        const uint64_t mutex = doomed_mutex_at(scene->space, word, flags);

        if (mutex && found && mutex != found)
            return 0;
        found = mutex ? mutex : found;
    }
    return found;
}

/*
 * When the kernel refuses a priority-inheriting mutex, for a cycle or a dead holder, glibc sleeps
 * for ever on a word of its own stack. The mutex is then only in a register, or saved below that
 * word. The kernel has marked it as awaited, unless the thread holds it itself.
 */
static uint64_t find_doomed_mutex(const struct scene *scene)
{
    if (!may_be_doomed(&scene->capture->call))
        return 0;

    const uint64_t awaited = only_doomed_mutex(scene, FUTEX_WAITERS);
    return awaited ? awaited : only_doomed_mutex(scene, 0);
}

/* Each of the lock's three futexes is awaited with values of its own, but for one they share. */
static uint64_t find_rwlock(const struct scene *scene)
{
    const uint64_t futex = scene->futex.address;
    const uint32_t expected = scene->futex.expected;
    const uint64_t by_phase = futex - GLIBC_RWLOCK_PHASE_FUTEX;

    if (expected == GLIBC_AWAITS_READERS)
        return by_phase;
    if (expected != GLIBC_AWAITS_WRITER)
        return expected & GLIBC_READERS_SLEEP ? futex - GLIBC_RWLOCK_READERS_FUTEX : 0;
    return by_phase % __alignof__(pthread_rwlock_t) == 0 ? by_phase
                                                         : futex - GLIBC_RWLOCK_WRITERS_FUTEX;
}

static bool is_mutex_wait(const struct scene *scene)
{
    const struct futex_wait futex = scene->futex;
    pthread_mutex_t mutex;

    if (futex.expected == 0 && !inherits_priority(futex))
        return false;
    if (is_in_libc_call(scene, "pthread_mutex_"))
        return true;
    if (futex.command == FUTEX_WAIT_BITSET && !futex.has_timeout &&
        !(futex.expected & FUTEX_WAITERS))
        return false;
    /* A core file may lack the memory. Of libc's waits, only a mutex's sleep on such a word. */
    if (!read_memory(scene->space, futex.address, &mutex, sizeof(uint32_t)))
        return inherits_priority(futex) || (futex.expected ^ FUTEX_WAITERS) - 1 < LARGEST_ID;
    return read_held_mutex(scene->space, futex.address, &mutex) &&
           (inherits_priority(futex) ? (glibc_mutex_kind(&mutex) & GLIBC_INHERITS_PRIORITY) != 0
                                     : glibc_mutex_sleeps_on(&mutex, futex.expected));
}

/* Rust, C++ and others make the call themselves. Their locks sleep on a 2, as glibc's do. */
static enum awaited_kind foreign_kind(const struct scene *scene)
{
    if (is_within_condition(scene->target, scene->trace))
        return AWAITS_CONDITION;
    if (scene->futex.expected == GLIBC_CONTENDED || inherits_priority(scene->futex) ||
        is_within_lock(scene->target, scene->trace))
        return AWAITS_FUTEX_LOCK;
    return AWAITS_FUTEX;
}

/* pthread_once() leaves no named frame. Of libc's other waits, only a barrier's can look alike. */
static bool is_once_wait(const struct scene *scene)
{
    const struct image *caller = image_at(&scene->target->images, scene->trace->frames[0]);

    return caller && caller->is_libc && scene->futex.command == FUTEX_WAIT &&
           scene->futex.is_private && !scene->futex.has_timeout &&
           glibc_once_is_running(scene->futex.expected);
}

/* A static program has no libc of its own, and without symbols any of its code may be libc's. */
static bool is_called_by_libc(const struct scene *scene)
{
    const struct images *images = &scene->target->images;
    const struct image *caller = image_at(images, scene->trace->frames[0]);

    if (strcmp(function_at(scene->target, scene->trace->frames[0]), "syscall") == 0)
        return false;
    for (size_t i = 0; i < images->count && !(caller && caller->is_libc); i++)
        if (images->all[i]->is_libc)
            return false;
    return true;
}

static struct thread_wait recognise_futex(const struct scene *scene)
{
    const struct futex_wait futex = scene->futex;
    const uint64_t address = futex.address;
    const uint64_t rwlock = futex.command == FUTEX_WAIT_BITSET ? find_rwlock(scene) : 0;

    if (!is_called_by_libc(scene) && !is_in_libc_call(scene, "pthread_mutex_"))
        return waiting_for(scene, foreign_kind(scene), address);
    if (futex.command == FUTEX_WAIT && is_stream_lock(scene->space, address))
        return waiting_for(scene, AWAITS_STREAM, address);
    if (!futex.is_private && futex.expected &&
        id_of_thread(scene->space, address - offset_of_thread_id()) >= 0)
        return waiting_for(scene, AWAITS_THREAD, address);
    if (is_mutex_wait(scene))
        return waiting_for(scene, AWAITS_MUTEX, address);
    if (is_in_libc_call(scene, "pthread_cond_") && futex.command == FUTEX_WAIT_BITSET)
        return waiting_for(scene, AWAITS_CONDITION, address);
    if (is_in_libc_call(scene, "pthread_barrier_"))
        return waiting_for(scene, AWAITS_BARRIER, address);
    if (rwlock &&
        (is_in_libc_call(scene, "pthread_rwlock_") || is_awaited_rwlock(scene->space, rwlock)))
        return waiting_for(scene, AWAITS_RWLOCK, rwlock);
    if (futex.expected == 0 && is_semaphore(scene->space, address, futex.is_private))
        return waiting_for(scene, AWAITS_SEMAPHORE, address);
    if (find_doomed_mutex(scene))
        return waiting_for(scene, AWAITS_MUTEX, find_doomed_mutex(scene));
    return waiting_for(scene, is_once_wait(scene) ? AWAITS_FUTEX_LOCK : foreign_kind(scene),
                       address);
}

/* A runtime's timeouts are its own affair, and do not end the program's wait. */
static struct thread_wait recognise_sleep(const struct scene *scene)
{
    const struct thread_wait wait = recognise_futex(scene);
    const char *name =
        is_lock(wait.kind) ? NULL : runtime_lock_name(scene->target, scene->trace, wait.address);

    return name ? (struct thread_wait){.kind = AWAITS_RUNTIME_LOCK, .name = name} : wait;
}

/* A waiter that left by longjmp() leaves its sign up, so its call must be on the stack too. */
static bool is_current(const struct scene *scene, const struct wait_sign *sign)
{
    for (size_t i = 0; i < scene->trace->depth; i++)
        if (scene->trace->frames[i] + 1 == sign->call_site)
            return true;
    return scene->futex.address - sign->lock < sizeof(pthread_rwlock_t);
}

static struct thread_wait find_sign(const struct scene *scene)
{
    static const enum awaited_kind kinds[SIGN_KINDS] = {
        [SIGN_LOCK] = AWAITS_SPINPARK,
        [SIGN_RWLOCK] = AWAITS_SPINPARK_RWLOCK,
        [SIGN_PTHREAD_SPINLOCK] = AWAITS_SPINLOCK,
        [SIGN_PTHREAD_MUTEX] = AWAITS_MUTEX,
        [SIGN_PTHREAD_RWLOCK] = AWAITS_RWLOCK,
    };
    const struct capture *capture = scene->capture;
    struct wait_sign sign;

    for (size_t at = 0; at + sizeof sign <= capture->stack_size; at += sizeof(uint64_t)) {
        const uint64_t address = capture->call.stack_pointer + at;
        if (capture->stack[at / sizeof(uint64_t)] != (SIGN_SEAL ^ address))
            continue;
        memcpy(&sign, (const char *)capture->stack + at, sizeof sign);
        if (sign.kind < SIGN_KINDS && is_current(scene, &sign))
            return (struct thread_wait){.kind = kinds[sign.kind],
                                        .address = sign.lock,
                                        .has_deadline = sign.has_deadline != 0,
                                        .sign_address = address,
                                        .sign = sign};
    }
    return (struct thread_wait){.kind = AWAITS_NOTHING};
}

void drop_frames_of_spinpark(struct trace *trace, const struct thread_wait *wait)
{
    for (size_t i = 0; wait->sign_address && i < trace->depth; i++) {
        if (trace->frames[i] + 1 == wait->sign.call_site) {
            trace->depth -= i;
            memmove(trace->frames, trace->frames + i, trace->depth * sizeof *trace->frames);
            return;
        }
    }
}

bool may_be_doomed(const struct system_call *call)
{
    const struct futex_wait futex = futex_wait_of(call);
    return is_futex_wait(call) && futex.command == FUTEX_WAIT_BITSET && futex.expected == 0 &&
           futex.address - call->stack_pointer < GLIBC_OWN_STACK_BYTES;
}

bool needs_registers_for_mutex(struct target *target, const struct capture *capture,
                               const struct trace *trace, const struct thread_wait *wait)
{
    const struct scene scene = {target, &target->space, capture, trace, {0}};

    return wait->kind == AWAITS_FUTEX && !wait->has_deadline && may_be_doomed(&capture->call) &&
           is_called_by_libc(&scene);
}

struct thread_wait recognise_wait(struct target *target, const struct capture *capture,
                                  const struct trace *trace)
{
    const bool is_in_futex = is_futex_wait(&capture->call);
    const struct scene scene = {target, &target->space, capture, trace,
                                is_in_futex ? futex_wait_of(&capture->call)
                                            : (struct futex_wait){0}};
    const struct thread_wait signed_wait = find_sign(&scene);

    if (signed_wait.kind != AWAITS_NOTHING)
        return signed_wait;
    if (is_in_futex)
        return recognise_sleep(&scene);
    if (capture->has_registers && image_at(&target->images, trace->frames[0]) &&
        is_called_by_libc(&scene) && is_within(target, trace, 1, "pthread_spin_lock"))
        return waiting_for(&scene, AWAITS_SPINLOCK, capture->registers[FIRST_ARGUMENT]);
    return signed_wait;
}

/* ---- Holders ---- */

struct holder_record locate_holder(const struct thread_wait *wait)
{
    struct holder_record record = {.address = wait->address};

    if (wait->kind == AWAITS_MUTEX) {
        record.size = sizeof record.as.mutex;
    } else if (wait->kind == AWAITS_RWLOCK) {
        record.size = sizeof record.as.rwlock;
    } else if (wait->kind == AWAITS_THREAD) {
        record.size = sizeof record.as.thread;
    } else if (wait->kind == AWAITS_STREAM) {
        record.address += offsetof(struct glibc_stream_lock, owner);
        record.size = sizeof record.as.stream_owner;
    } else if (wait->sign.holder_note) {
        record.address = wait->sign.holder_note;
        record.size = sizeof record.as.note;
    }
    return record;
}

static const char *variety_of(const pthread_mutex_t *mutex)
{
    static const char *const types[] = {NULL, "recursive", "error-checking", "adaptive"};
    const int kind = glibc_mutex_kind(mutex);

    if (kind & GLIBC_ROBUST)
        return "robust";
    if (kind & (GLIBC_INHERITS_PRIORITY | GLIBC_PROTECTS_PRIORITY))
        return kind & GLIBC_INHERITS_PRIORITY ? "priority-inheriting" : "priority-protecting";
    return kind & GLIBC_SHARED ? "process-shared" : types[kind & GLIBC_TYPE];
}

struct holding decode_holder(const struct space *space, const struct thread_wait *wait,
                             const struct holder_record *record)
{
    const struct holder_note *note = &record->as.note;
    struct holding holding = {0};
    uint64_t holder = 0;

    if (wait->kind == AWAITS_MUTEX && glibc_mutex_is_plausible(&record->as.mutex)) {
        holder = glibc_mutex_word(&record->as.mutex) ? glibc_mutex_holder(&record->as.mutex) : 0;
        holding.variety = variety_of(&record->as.mutex);
        holding.is_plain_mutex = glibc_mutex_is_plain(&record->as.mutex);
    } else if (wait->kind == AWAITS_RWLOCK) {
        holder = glibc_rwlock_writer(&record->as.rwlock);
        holding.readers = glibc_rwlock_readers(&record->as.rwlock);
    } else if (wait->kind == AWAITS_THREAD) {
        holder = record->as.thread;
    } else if (wait->kind == AWAITS_STREAM) {
        holder = (uint64_t)id_of_thread(space, record->as.stream_owner);
    } else if (note->lock == wait->address &&
               note->seal == (note->lock ^ note->thread ^ note->taken_at)) {
        holder = note->thread;
    }
    holding.holder = holder <= LARGEST_ID ? (pid_t)holder : 0;
    return holding;
}

struct holding read_holding(const struct space *space, const struct thread_wait *wait)
{
    struct holder_record record = locate_holder(wait);

    if (!record.size || !read_memory(space, record.address, &record.as, record.size))
        return (struct holding){.is_unreadable = record.size != 0};
    return decode_holder(space, wait, &record);
}
