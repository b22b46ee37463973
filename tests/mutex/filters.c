/* A program that confines itself to what glibc's locks need, while its threads contend. */
#include "filters.h"
#include "cases.h"
#include "sandbox.h"

static void confine(long (*install)(const struct sock_fprog *))
{
    static struct sock_filter rules[] = {
        LOAD(nr),
        ALLOW(SYS_exit),
        ALLOW(SYS_exit_group),
        ALLOW(SYS_madvise),
        ALLOW(SYS_munmap),
        ALLOW(SYS_rt_sigprocmask),
        ALLOW(SYS_clock_gettime),
        ALLOW(SYS_write),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_futex, 1, 0),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1]) +
                                               (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 4 : 0)),
        BPF_STMT(BPF_ALU | BPF_AND, (uint32_t)FUTEX_CMD_MASK),
        ALLOW(FUTEX_WAIT),
        ALLOW(FUTEX_WAKE),
        ALLOW(FUTEX_WAIT_BITSET),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
    };
    const struct sock_fprog filter = {COUNT_OF(rules), rules};

    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) != 0 || install(&filter) != 0)
        skip("seccomp filters are not available");
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_mutex_t held_throughout = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_spinlock_t spinlock;
static int rounds, is_over;

static void *use_everything(void *unused)
{
    while (!PEEK(is_over)) {
        const struct timespec soon = time_in(CLOCK_REALTIME, US(100));

        lock(&mutex);
        POST(rounds, rounds + 1);
        CHECK_EQUAL(pthread_cond_signal(&cond), 0);
        (void)pthread_cond_timedwait(&cond, &mutex, &soon);
        unlock(&mutex);
        lock(&checked);
        burn_ns(US(5));
        unlock(&checked);
        CHECK_EQUAL((PEEK(rounds) % 4 ? pthread_rwlock_rdlock : pthread_rwlock_wrlock)(&rwlock), 0);
        burn_ns(US(5));
        CHECK_EQUAL(pthread_rwlock_unlock(&rwlock), 0);
        CHECK_EQUAL(pthread_spin_lock(&spinlock), 0);
        burn_ns(US(1));
        CHECK_EQUAL(pthread_spin_unlock(&spinlock), 0);
    }
    return unused;
}

static void *wait_across_the_change(void *unused)
{
    lock(&held_throughout);
    burn_ns(US(200));
    unlock(&held_throughout);
    return unused;
}

TEST(a_program_survives_its_own_filter)
{
    pthread_t threads[7];

    CHECK_EQUAL(pthread_spin_init(&spinlock, PTHREAD_PROCESS_PRIVATE), 0);
    lock(&held_throughout);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_thread(i < 4 ? use_everything : wait_across_the_change, NULL);
    AWAIT(PEEK(rounds) > 200);
    confine(install_by_seccomp);
    unlock(&held_throughout);
    CHECK_EQUAL(pthread_spin_lock(&spinlock), 0); /* so that the others wait long for it */
    burn_ns(MS(20));
    CHECK_EQUAL(pthread_spin_unlock(&spinlock), 0);
    for (const int before = PEEK(rounds); PEEK(rounds) < before + 500;)
        continue;
    POST(is_over, 1);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
    _Exit(0);
}

static void *confine_and_use_everything(void *unused)
{
    confine(install_by_prctl);
    return use_everything(unused);
}

TEST(so_does_one_whose_threads_each_install_one)
{
    pthread_t threads[4];

    CHECK_EQUAL(pthread_spin_init(&spinlock, PTHREAD_PROCESS_PRIVATE), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_thread(confine_and_use_everything, NULL);
    AWAIT(PEEK(rounds) > 500);
    POST(is_over, 1);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
}

static void *spin(void *unused)
{
    CHECK_EQUAL(pthread_spin_lock(&spinlock) + pthread_spin_unlock(&spinlock), 0);
    return unused;
}

static void *spin_once_confined(void *unused)
{
    while (!PEEK(rounds))
        continue;
    return spin(unused);
}

/* The kernel resumes a timed sleep with restart_syscall, which the filter lacks. */
static void *be_stopped_while_waiting(void *shared)
{
    int *stops = shared;

    CHECK_EQUAL(pthread_spin_init(&spinlock, 0) + pthread_spin_lock(&spinlock), 0);
    lock(&held_throughout);
    const pthread_t threads[] = {start_thread(wait_across_the_change, NULL),
                                 start_thread(spin, NULL), start_thread(spin_once_confined, NULL)};
    sleep_ns(MS(30));
    confine(install_by_seccomp);
    POST(rounds, 1);
    POST(*stops, 1);
    while (PEEK(*stops))
        continue;
    unlock(&held_throughout);
    CHECK_EQUAL(pthread_spin_unlock(&spinlock), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
    _Exit(0);
}

TEST(confined_waiters_survive_a_stop_whenever_they_began)
{
    int *stops = shared_memory(sizeof *stops);
    int status = 0;

    if (is_emulated())
        skip("seccomp filters are not available");

    const pid_t child = start_process(be_stopped_while_waiting, stops);
    AWAIT(PEEK(*stops));
    for (int i = 0; i < 3; i++) {
        sleep_ns(MS(5));
        CHECK_EQUAL(kill(child, SIGSTOP), 0);
        CHECK_EQUAL(waitpid(child, &status, WUNTRACED), child);
        CHECK(WIFSTOPPED(status));
        CHECK_EQUAL(kill(child, SIGCONT), 0);
    }
    POST(*stops, 0);
    join_process(child);
}

static void *spin_without_futex(void *unused)
{
    forbid_only(SYS_futex);
    CHECK_EQUAL(pthread_spin_unlock(&spinlock), 0);
    (void)spin(NULL);
    POST(is_over, 1);
    while (PEEK(is_over)) /* to end the thread may take futex */
        continue;
    return unused;
}

TEST(a_spinlock_needs_no_futex_under_a_filter_that_lacks_it)
{
    CHECK_EQUAL(pthread_spin_init(&spinlock, 0) + pthread_spin_lock(&spinlock), 0);
    (void)start_thread(spin, NULL); /* a sleeper, which the confined thread might want to wake */
    sleep_ns(MS(5));
    (void)start_thread(spin_without_futex, NULL);
    AWAIT(PEEK(is_over));
}

static void *wait_without_a_clock(void *is_strict)
{
    if (is_strict ? prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_STRICT, 0L, 0L, 0L)
                  : prctl(PR_SET_TSC, (long)PR_TSC_SIGSEGV, 0L, 0L, 0L))
        skip("this mode is not available");
    if (!is_strict)
        confine(install_by_prctl);
    POST(rounds, 1);
    if (is_strict)
        (void)pthread_spin_lock(&spinlock);
    else
        lock(&mutex);
    POST(is_over, 1);
    while (PEEK(is_over)) /* to end the thread would take forbidden calls */
        continue;
    return NULL;
}

static void outlast_a_waiter_without_a_clock(void *is_strict)
{
    CHECK_EQUAL(pthread_spin_init(&spinlock, 0) + pthread_spin_lock(&spinlock), 0);
    lock(&mutex);
    (void)start_thread(wait_without_a_clock, is_strict);
    AWAIT(PEEK(rounds));
    sleep_ns(MS(5));
    unlock(&mutex);
    CHECK_EQUAL(pthread_spin_unlock(&spinlock), 0);
    AWAIT(PEEK(is_over));
}

TEST(a_thread_survives_strict_mode)
{
    outlast_a_waiter_without_a_clock(&mutex);
}

TEST(a_thread_survives_giving_up_the_clock)
{
    outlast_a_waiter_without_a_clock(NULL);
}

static void check_refused(const void *filter, int error)
{
    CHECK_EQUAL(install_by_prctl(filter), -1);
    CHECK_EQUAL(errno, error);
    CHECK_EQUAL(install_by_seccomp(filter), -1);
    CHECK_EQUAL(errno, error);
}

static void check_bad_filters(char *unreadable)
{
    struct sock_filter *last = (struct sock_filter *)unreadable - 1;

    *last = (struct sock_filter)LOAD(nr);
    check_refused(unreadable, EFAULT);
    check_refused(unreadable - sizeof(long), EFAULT);
    check_refused((void *)8, EFAULT);
    check_refused((void *)-8, EFAULT);
    check_refused(&(struct sock_fprog){1, (void *)8}, EFAULT);
    check_refused(&(struct sock_fprog){1, last + 1}, EFAULT);
    check_refused(&(struct sock_fprog){2, last}, EFAULT);
    check_refused(&(struct sock_fprog){1, last}, EINVAL);
    check_refused(&(struct sock_fprog){1, NULL}, EINVAL);
    check_refused(&(struct sock_fprog){0, last}, EINVAL);
    check_refused(&(struct sock_fprog){BPF_MAXINSNS + 1, last}, EINVAL);
}

TEST(a_bad_filter_gets_the_kernels_error_whatever_filters_came_before)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *memory = shared_memory(2 * page);

    if (is_emulated() || prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) != 0)
        skip("seccomp filters are not available");
    CHECK_EQUAL(mprotect(memory + page, page, PROT_NONE), 0);
    check_bad_filters(memory + page);
    forbid_only(SYS_reboot);
    check_bad_filters(memory + page);
    sandbox(SYS_futex, SANDBOX_FAIL(EAGAIN), SANDBOX_ALLOW);
    check_bad_filters(memory + page);
    forbid_only(SYS_futex);
    check_bad_filters(memory + page);
}
