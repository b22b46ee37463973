/*
 * usage: scenes SCENE [ARGUMENT]
 *
 * Programs that hang, or only seem to. Each prints a line once its threads have taken their first
 * locks, and then stays until it is killed.
 */
#include "sandbox.h"
#include "spinpark.h"
#include "tasks.h"
#include "timing.h"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <semaphore.h>
#include <stdbool.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/syscall.h>

#define NAMED __attribute__((noinline))

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t news = PTHREAD_COND_INITIALIZER;
static pthread_spinlock_t spin;
static spinpark_t native;
static spinpark_t other_native;
static sem_t jobs;
static int word;

static pthread_barrier_t both;
static const char *argument = "";
static volatile unsigned long work;

static void announce(void)
{
    char line[16];
    const int length = snprintf(line, sizeof line, "%d\n", (int)getpid());
    CHECK_EQUAL(write(STDOUT_FILENO, line, (size_t)length), length);
}

static void meet(void)
{
    if (pthread_barrier_wait(&both))
        announce();
}

static void stay(void)
{
    for (;;)
        pause();
}

static void init_mutex(pthread_mutex_t *mutex, const char *kind)
{
    pthread_mutexattr_t attributes;

    pthread_mutexattr_init(&attributes);
    if (strcmp(kind, "recursive") == 0)
        pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    if (strcmp(kind, "error-checking") == 0)
        pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    if (strcmp(kind, "adaptive") == 0)
        pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ADAPTIVE_NP);
    if (strcmp(kind, "robust") == 0)
        pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    if (strcmp(kind, "priority-inheriting") == 0)
        pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    if (strcmp(kind, "process-shared") == 0)
        pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    CHECK_EQUAL(pthread_mutex_init(mutex, &attributes), 0);
}

static NAMED void *pass_through(void *mutex)
{
    pthread_mutex_lock(mutex);
    work++;
    pthread_mutex_unlock(mutex);
    return NULL;
}

static void *take(void *mutex)
{
    pthread_mutex_lock(mutex);
    return NULL;
}

static void *announce_and_take(void *mutex)
{
    announce();
    return take(mutex);
}

/* ---- Deadlocks ---- */

static NAMED void *audit(void *unused)
{
    pthread_setname_np(pthread_self(), "audit\033[2J");
    pthread_mutex_lock(&ledger);
    meet();
    pthread_mutex_lock(&accounts); /* the line of the audit */
    return unused;
}

static NAMED void deadlock(void)
{
    init_mutex(&accounts, argument);
    init_mutex(&ledger, argument);
    pthread_mutex_lock(&accounts);
    start_thread(audit, NULL);
    meet();
    pthread_mutex_lock(&ledger);
}

static struct {
    long balance;
    struct {
        pthread_mutex_t lock;
        char name[8];
    } branches[2][3];
} bank;

static void member(void)
{
    pthread_mutex_lock(&bank.branches[1][2].lock);
    announce_and_take(&bank.branches[1][2].lock);
}

static void relock(void)
{
    init_mutex(&accounts, argument);
    pthread_mutex_lock(&accounts);
    announce();
    pthread_mutex_lock(&accounts);
}

static void join(void)
{
    pthread_mutex_lock(&accounts);
    announce();
    join_thread(start_thread(pass_through, &accounts));
}

/* C++'s guard of a static variable, if the program has that library. */
extern int acquire_guard(int64_t *guard) __asm__("__cxa_guard_acquire") __attribute__((weak));

static void *enter_guard(void *unused)
{
    static int64_t guard;

    if (acquire_guard)
        (void)acquire_guard(&guard);
    return unused;
}

static void initialising(void)
{
    join_thread(start_thread(enter_guard, NULL));
    start_thread(enter_guard, NULL);
    join();
}

static void *read_table(void *unused)
{
    pthread_mutex_lock(&accounts);
    meet();
    if (*argument)
        pthread_rwlock_wrlock(&table);
    else
        pthread_rwlock_rdlock(&table);
    return unused;
}

static void writer(void)
{
    pthread_rwlock_wrlock(&table);
    start_thread(read_table, NULL);
    meet();
    pthread_mutex_lock(&accounts);
}

static void *signal_news(void *unused)
{
    pthread_mutex_lock(&accounts);
    pthread_cond_signal(&news);
    announce();
    if (!*argument)
        pthread_mutex_lock(&ledger);
    return unused;
}

static void retake(void)
{
    pthread_mutex_lock(&ledger);
    pthread_mutex_lock(&accounts);
    start_thread(signal_news, NULL);
    for (;;)
        pthread_cond_wait(&news, &accounts);
}

static void *await_news_with_accounts(void *unused)
{
    pthread_mutex_lock(&accounts);
    POST(word, PEEK(word) + 1);
    for (;;)
        pthread_cond_wait(&news, &accounts);
    return unused;
}

/* Many wait, and only the last of them is to take the mutex back, from a thread that keeps it. */
static void retake_behind(void)
{
    pthread_t last;

    init_mutex(&accounts, argument);
    for (int waiters = 1; waiters <= 40; waiters++) {
        last = start_thread(await_news_with_accounts, NULL);
        while (PEEK(word) < waiters)
            usleep(100);
    }
    pthread_mutex_lock(&accounts);
    pthread_cancel(last);
    announce();
}

static void *take_natives(void *unused)
{
    spinpark_lock(&other_native);
    meet();
    spinpark_lock(&native);
    return unused;
}

static void natives(void)
{
    spinpark_lock(&native);
    start_thread(take_natives, NULL);
    meet();
    spinpark_lock(&other_native);
}

static void native_writer(void)
{
    static spinpark_rwlock_t native_table;

    spinpark_rwlock_wrlock(&native_table);
    announce();
    if (*argument)
        spinpark_rwlock_wrlock(&native_table);
    else
        spinpark_rwlock_rdlock(&native_table);
}

static void *print(void *unused)
{
    pthread_mutex_lock(&accounts);
    meet();
    fputs("never", stderr);
    return unused;
}

static void stream(void)
{
    flockfile(stderr);
    start_thread(print, NULL);
    meet();
    pthread_mutex_lock(&accounts);
}

static void ignore(int number)
{
    (void)number;
}

static void compute_briefly(int number)
{
    for (int i = 0; i < 100000; i++)
        work += (unsigned)number;
}

static void ticking(void)
{
    static char other_stack[1 << 16];
    const bool is_busy = strstr(argument, "busily") != NULL;
    const struct sigaction action = {.sa_handler = is_busy ? compute_briefly : ignore,
                                     .sa_flags =
                                         strcmp(argument, "on-other-stack") == 0 ? SA_ONSTACK : 0};

    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
    sigaction(SIGALRM, &action, NULL);
    ualarm(2000, 2000);
    if (*argument && strcmp(argument, "busily") != 0)
        relock();
    deadlock();
}

/* Stays as a waiter is for a moment when glibc has made it the holder, but has not returned. */
static void pose_as_winner(int number)
{
    accounts.__data.__owner = gettid();
    announce();
    for (;;)
        compute_briefly(number);
}

static void winning(void)
{
    init_mutex(&accounts, "recursive");
    handle_signal(SIGUSR1, pose_as_winner);
    pthread_mutex_lock(&accounts);

    const pthread_t waiter = start_thread(pass_through, &accounts);
    AWAIT(PEEK(accounts.__data.__lock) > 1);
    pthread_kill(waiter, SIGUSR1);
}

static void confined(void)
{
    sandbox(SYS_restart_syscall, SANDBOX_KILL, SANDBOX_ALLOW);
    announce();
    poll(NULL, 0, 1000000);
}

static void crowd(void)
{
    pthread_attr_t small;
    pthread_t thread;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 16);
    pthread_mutex_lock(&accounts);
    for (int i = 0; i < 1000; i++)
        CHECK_EQUAL(pthread_create(&thread, &small, pass_through, &accounts), 0);
    start_thread(audit, NULL);
    meet();
    pthread_mutex_lock(&ledger);
}

/* ---- Other processes ---- */

static pthread_mutex_t *shared_mutexes(void)
{
    pthread_mutex_t *mutexes = shared_memory(2 * sizeof(pthread_mutex_t));

    init_mutex(&mutexes[0], "process-shared");
    init_mutex(&mutexes[1], "process-shared");
    return mutexes;
}

static void *take_both_in_reverse(void *shared)
{
    pthread_mutex_t *mutexes = shared;

    pthread_mutex_lock(&mutexes[1]);
    raise(SIGSTOP);
    pthread_mutex_lock(&mutexes[0]);
    return NULL;
}

static void processes(void)
{
    pthread_mutex_t *mutexes = shared_mutexes();

    pthread_mutex_lock(&mutexes[0]);
    const pid_t child = start_process(take_both_in_reverse, mutexes);
    CHECK_EQUAL(waitpid(child, NULL, WUNTRACED), child);
    CHECK_EQUAL(kill(child, SIGCONT), 0);
    announce();
    pthread_mutex_lock(&mutexes[1]);
}

static void dead_process(void)
{
    pthread_mutex_t *mutex = shared_mutexes();

    join_process(start_process(take, mutex));
    announce();
    pthread_mutex_lock(mutex);
}

static void *take_and_unmap(void *mutex)
{
    pthread_mutex_lock(mutex);
    CHECK_EQUAL(munmap(mutex, sizeof(pthread_mutex_t)), 0);
    raise(SIGSTOP);
    return NULL;
}

/* The holder lives. It could map a file again, but not anonymous memory. */
static void unmapped(void)
{
    const size_t size = sizeof(pthread_mutex_t);
    pthread_mutex_t *mutex = *argument ? map_shared(size, shared_file(size)) : shared_memory(size);

    init_mutex(mutex, "process-shared");

    const pid_t child = start_process(take_and_unmap, mutex);
    CHECK_EQUAL(waitpid(child, NULL, WUNTRACED), child);
    announce();
    pthread_mutex_lock(mutex);
}

/* Core files leave out shared mappings of named files. */
static void in_file(void)
{
    const int file = open("mutex", O_RDWR | O_CREAT | O_TRUNC, 0600);

    CHECK_EQUAL(ftruncate(file, sizeof(pthread_mutex_t)), 0);

    pthread_mutex_t *mutex = map_shared(sizeof(pthread_mutex_t), file);
    init_mutex(mutex, argument);
    pthread_mutex_lock(mutex);
    start_thread(announce_and_take, mutex);
}

static void *hold(void *mutex)
{
    pthread_mutex_lock(mutex);
    pthread_barrier_wait(&both);
    stay();
    return NULL;
}

static void forked(void)
{
    start_thread(hold, &accounts);
    pthread_barrier_wait(&both);
    start_process(announce_and_take, &accounts);
}

static void *go_on_holding(void *mutex)
{
    const pthread_t waiter = start_thread(announce_and_take, mutex);

    if (*argument)
        pthread_timedjoin_np(waiter, NULL, &(struct timespec){time(NULL) + 1000, 0});
    stay();
    return NULL;
}

/* The child holds the mutex rightly, under the id that it had in the parent. */
static void daemonised(void)
{
    pthread_mutex_lock(&accounts);
    start_process(go_on_holding, &accounts);
}

/* ---- Abandoned locks, and holders that are alive ---- */

static void dead_thread(void)
{
    init_mutex(&accounts, argument);
    join_thread(start_thread(take, &accounts));
    announce_and_take(&accounts);
}

static void dead_main(void)
{
    pthread_mutex_lock(&accounts);
    start_thread(announce_and_take, &accounts);
    pthread_exit(NULL);
}

static void hold_up_two(void)
{
    pthread_mutex_lock(&accounts);
    start_thread(pass_through, &accounts);
    start_thread(pass_through, &accounts);
    announce();
}

static NAMED void reading(void)
{
    char byte;

    hold_up_two();
    CHECK(read(open(argument, O_RDWR), &byte, 1) > 0);
}

static void writing(void)
{
    static char plenty[1 << 20];
    int ends[2];

    CHECK_EQUAL(pipe(ends), 0);
    hold_up_two();
    for (;;)
        CHECK(write(ends[1], plenty, sizeof plenty) > 0);
}

static void *call(void *function)
{
    ((void (*)(void))(uintptr_t)function)();
    return NULL;
}

static void keep_waiting(void (*victim)(void))
{
    start_thread(call, (void *)(uintptr_t)victim);
    stay();
}

/* The argument is command/plugin.c. */
static void loading_late(void)
{
    announce();
    sleep_ns(MS(300));

    void *plugin = dlopen(argument, RTLD_NOW);
    CHECK(plugin);
    ((void (*)(void (*)(void (*)(void))))(uintptr_t)dlsym(plugin, "enter"))(keep_waiting);
}

static void accepting(void)
{
    const struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    const int listener = socket(AF_INET, SOCK_STREAM, 0);

    CHECK_EQUAL(bind(listener, (const struct sockaddr *)&address, sizeof address), 0);
    CHECK_EQUAL(listen(listener, 1), 0);
    hold_up_two();
    CHECK(accept(listener, NULL, NULL) >= 0);
}

static NAMED void computing(void)
{
    hold_up_two();
    for (;;)
        work++;
}

static void timeout(void)
{
    const struct timespec deadline = {time(NULL) + 1000, 0};

    pthread_mutex_lock(&accounts);
    start_thread(audit, NULL);
    meet();
    pthread_mutex_timedlock(&ledger, &deadline);
}

/* ---- No holder on record ---- */

static void upgrade(void)
{
    pthread_rwlock_rdlock(&table);
    announce();
    pthread_rwlock_wrlock(&table);
}

static void spinning(void)
{
    pthread_spin_init(&spin, PTHREAD_PROCESS_PRIVATE);
    pthread_spin_lock(&spin);
    announce();
    pthread_spin_lock(&spin);
}

static pthread_once_t set_up = PTHREAD_ONCE_INIT;

static void once_again(void)
{
    announce();
    pthread_once(&set_up, once_again);
}

static void once(void)
{
    pthread_once(&set_up, once_again);
}

static void *await_job(void *unused)
{
    while (sem_wait(&jobs) != 0)
        continue;
    return unused;
}

static void *await_word(void *unused)
{
    while (!word)
        syscall(SYS_futex, &word, 0, 0, NULL);
    return unused;
}

static void *await_native_news(void *unused)
{
    static spinpark_cond_t native_news;

    spinpark_lock(&native);
    while (!word)
        spinpark_cond_wait(&native_news, &native);
    return unused;
}

static void *await_news(void *unused)
{
    pthread_mutex_lock(&ledger);
    while (!word)
        pthread_cond_wait(&news, &ledger);
    return unused;
}

static void idle(void)
{
    sem_init(&jobs, 0, 0);
    start_thread(await_job, NULL);
    start_thread(await_word, NULL);
    start_thread(await_native_news, NULL);
    announce();
    join_thread(start_thread(await_news, NULL));
}

/* ---- Healthy programs ---- */

static void *lock_in_order(void *unused)
{
    for (int i = 0; i < 200; i++) {
        pthread_mutex_lock(&accounts);
        pass_through(&ledger);
        pthread_mutex_unlock(&accounts);
        pthread_rwlock_wrlock(&table);
        sched_yield();
        pthread_rwlock_unlock(&table);
    }
    return unused;
}

static void *come_and_go(void *unused)
{
    for (;;)
        join_thread(start_thread(lock_in_order, unused));
    return NULL;
}

static void busy(void)
{
    for (int i = 0; i < 6; i++)
        start_thread(come_and_go, NULL);
    announce();
}

static void *unlock_for_another(void *mutex)
{
    for (;;) {
        usleep(20000);
        pthread_mutex_unlock(mutex);
    }
    return NULL;
}

/* Nearly all the time, the mutex names its waiter as its holder. */
static void handing_over(void)
{
    pthread_mutex_lock(&accounts);
    start_thread(unlock_for_another, &accounts);
    announce();
    for (;;)
        pthread_mutex_lock(&accounts);
}

/* It is stopped for as long as the test likes, in the middle of a short hold. */
static void pausing(void)
{
    pthread_mutex_lock(&accounts);

    const pthread_t waiter = start_thread(pass_through, &accounts);
    usleep(50000);
    announce();
    raise(SIGSTOP);
    usleep(50000);
    pthread_mutex_unlock(&accounts);
    join_thread(waiter);
    exit(0);
}

static void count_signal(int number)
{
    (void)number;
    POST(word, word + 1);
}

/* A stop would make this call fail. */
static void *poll_often(void *unused)
{
    const int poller = epoll_create1(0);
    struct epoll_event event;

    for (;;) {
        CHECK_EQUAL(epoll_wait(poller, &event, 1, 1), 0);
        for (int i = 0; i < 20000; i++)
            work++;
    }
    return unused;
}

/* It exits if a signal is lost or a call is disturbed. */
static void sensitive(void)
{
    handle_signal(SIGUSR1, count_signal);
    if (!*argument)
        start_thread(poll_often, NULL);
    announce();
    for (int sent = 1;; sent = sent % 1000000 + 1) {
        POST(word, sent - 1);
        raise(SIGUSR1);
        CHECK_EQUAL(PEEK(word), sent);
    }
}

static char block[1 << 20];

static void *drain_blocks(void *descriptor)
{
    static char copy[sizeof block];

    for (;;)
        CHECK(read(*(int *)descriptor, copy, sizeof copy) > 0);
    return NULL;
}

static void *pass_through_often(void *mutex)
{
    for (;;)
        pass_through(mutex);
    return NULL;
}

/* It exits if a call comes back short, as one does when its thread is stopped. */
static void streaming(void)
{
    static int ends[2];

    CHECK_EQUAL(*argument ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends), 0);
    start_thread(drain_blocks, &ends[0]);
    start_thread(pass_through_often, &accounts);
    announce();
    for (;;) {
        pthread_mutex_lock(&accounts);
        CHECK_EQUAL(strcmp(argument, "random") == 0 ? getrandom(block, sizeof block, 0)
                                                    : write(ends[1], block, sizeof block),
                    sizeof block);
        pthread_mutex_unlock(&accounts);
    }
}

/* ---- Contention, for sampling ---- */

static NAMED void add_up(void)
{
    for (int i = 0; i < 2000000; i++)
        work++;
}

static NAMED void *hog(void *unused)
{
    for (;;) {
        pthread_mutex_lock(&accounts);
        if (*argument)
            usleep(2000);
        else
            add_up();
        pthread_mutex_unlock(&accounts);
        usleep(300);
    }
    return unused;
}

static NAMED void *victim(void *unused)
{
    for (;;) {
        pass_through(&accounts);
        usleep(100);
    }
    return unused;
}

static void contended(void)
{
    start_thread(await_news, NULL);
    start_thread(hog, NULL);
    start_thread(victim, NULL);
    start_thread(victim, NULL);
    announce();
}

int main(int count, char **arguments)
{
    /* clang-format off */
#define SCENE(name) {#name, name}
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        SCENE(deadlock), SCENE(relock), SCENE(join), SCENE(writer), SCENE(retake), SCENE(natives),
        SCENE(stream), SCENE(ticking), SCENE(crowd), SCENE(processes), SCENE(dead_process),
        SCENE(forked), SCENE(daemonised), SCENE(dead_thread), SCENE(dead_main), SCENE(reading),
        SCENE(accepting), SCENE(computing), SCENE(timeout), SCENE(upgrade), SCENE(spinning),
        SCENE(idle), SCENE(busy), SCENE(handing_over), SCENE(sensitive), SCENE(contended),
        SCENE(member), SCENE(once), SCENE(native_writer), SCENE(pausing), SCENE(streaming),
        SCENE(retake_behind), SCENE(winning), SCENE(confined), SCENE(unmapped), SCENE(writing),
        SCENE(in_file), SCENE(initialising), SCENE(loading_late),
    };
    /* clang-format on */

    /* It dies with the test, and lets the test's other children trace it. */
    (void)prctl(PR_SET_PDEATHSIG, (long)SIGKILL, 0L, 0L, 0L);
    (void)prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0L, 0L, 0L);
    pthread_barrier_init(&both, NULL, 2);
    argument = count > 2 ? arguments[2] : "";
    for (size_t i = 0; count > 1 && i < COUNT_OF(scenes); i++) {
        if (strcmp(arguments[1], scenes[i].name) == 0) {
            scenes[i].play();
            stay();
        }
    }
    return 2;
}
