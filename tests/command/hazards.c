/* A program to record that waits where a profiler could do harm: hazards STEP... */
#include "draw.h"
#include "sandbox.h"
#include "staging.h"

#include <link.h>
#include <semaphore.h>
#include <ucontext.h>

#define STACK_WORDS 8192

static pthread_mutex_t the_mutex = PTHREAD_MUTEX_INITIALIZER;

SCENE(mutex, &the_mutex, pthread_mutex_lock, pthread_mutex_lock, pthread_mutex_unlock)

/* A wait and a contended release, which both take a stack, without a second thread. */
static OWN_FRAME void wait_here(void)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&mutex);
    CHECK_EQUAL(pthread_mutex_timedlock(&mutex, &(struct timespec){-1, 0}), ETIMEDOUT);
    CHECK_EQUAL(pthread_mutex_unlock(&mutex), 0);
    CHECK_EQUAL(pthread_mutex_destroy(&mutex), 0);
}

/* ---- Stacks ---- */

static ucontext_t home;
static uintptr_t *stack;
static uint64_t seed;

/* Numbers, and addresses of code, of this stack and of the unreadable pages around it. */
static uintptr_t rubbish(void)
{
    const uintptr_t kinds[] = {0,
                               (uintptr_t)UINT64_C(0xabababababababab),
                               (uintptr_t)wait_here,
                               (uintptr_t)take_steps,
                               (uintptr_t)qsort,
                               (uintptr_t)stack,
                               (uintptr_t)(stack + STACK_WORDS)};
    return kinds[draw(&seed, COUNT_OF(kinds))] + draw(&seed, 400);
}

/* It never returns, so all that lies above its frame may hold anything. */
static void run_coroutine(void)
{
    for (volatile uintptr_t *word = __builtin_frame_address(0); word < stack + STACK_WORDS; word++)
        *word = rubbish();
    wait_here();
    (void)setcontext(&home);
}

static void wait_on_rubbish(void)
{
    const size_t size = STACK_WORDS * sizeof *stack;
    char *memory = mmap(NULL, 3 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    static ucontext_t coroutine;

    stack = (void *)(memory + size);
    CHECK_EQUAL(mprotect(stack, size, PROT_READ | PROT_WRITE), 0);
    for (work = 0; work < 2000; work++) {
        CHECK_EQUAL(getcontext(&coroutine), 0);
        coroutine.uc_stack =
            (stack_t){.ss_sp = stack, .ss_size = size - (size_t)draw(&seed, 16) * 16};
        makecontext(&coroutine, run_coroutine, 0);
        CHECK_EQUAL(swapcontext(&home, &coroutine), 0);
    }
}

static void on_signal(int number)
{
    wait_here();
    work = number;
}

static OWN_FRAME void wait_in_handler(void)
{
    static char other_stack[1 << 16];
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};

    CHECK_EQUAL(sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL),
                0);
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0);
}

/* ---- The loader's lock ---- */

static int visit(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)module, (void)size, (void)unused;
    victim_mutex();
    return 1;
}

static void victim_in_loader(void)
{
    (void)dl_iterate_phdr(visit, NULL);
}

static OWN_FRAME void hog_loader(void)
{
    pthread_mutex_lock(&the_mutex);
    keep_waiting(victim_in_loader);
    pthread_mutex_unlock(&the_mutex);
    join_victims();
}

/* ---- A seccomp filter ---- */

static void use_each_kind(void)
{
    static pthread_mutex_t robust;
    static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
    const struct timespec long_ago = {0, 0};
    pthread_mutexattr_t how;
    sem_t semaphore;

    CHECK(pthread_mutexattr_init(&how) == 0 &&
          pthread_mutexattr_setrobust(&how, PTHREAD_MUTEX_ROBUST) == 0 &&
          pthread_mutex_init(&robust, &how) == 0 && pthread_mutex_lock(&robust) == 0);
    CHECK(sem_init(&semaphore, 0, 1) == 0 && sem_wait(&semaphore) == 0);
    CHECK_EQUAL(pthread_rwlock_rdlock(&rwlock), 0);
    for (int i = 0; i < 1000; i++) {
        wait_here();
        CHECK_EQUAL(pthread_mutex_timedlock(&robust, &long_ago), ETIMEDOUT);
        CHECK_EQUAL(pthread_cond_timedwait(&condition, &robust, &long_ago), ETIMEDOUT);
        CHECK_EQUAL(pthread_rwlock_timedwrlock(&rwlock, &long_ago), ETIMEDOUT);
    }
    CHECK(sem_post(&semaphore) == 0 && pthread_mutex_unlock(&robust) == 0);
}

/* It allows only what the program itself needs from here on, which includes a fork and exit(). */
static void confine(void)
{
    static const long calls[] = {
        SYS_futex,
        SYS_clock_gettime,
        SYS_exit_group,
        SYS_wait4,
        SYS_clone,
        SYS_set_robust_list,
        SYS_write,
#ifdef SYS_mmap2
        SYS_mmap2,
        SYS_futex_time64,
#else
        SYS_mmap,
#endif
#if __GLIBC_PREREQ(2, 41)
        SYS_rt_sigprocmask
#endif
    };
    const int file = shared_file(4096);

    sandbox_calls(calls, COUNT_OF(calls), SANDBOX_ALLOW, SANDBOX_KILL);
    (void)map_shared(4096, file);
    use_each_kind();

    const pid_t child = fork_checked();
    int status = 0;
    if (child == 0)
        wait_here();
    else
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    exit(0);
}

/* A program that never sleeps on a lock needs neither futex nor the kernel's clock. */
static void confine_tightly(void)
{
    static const long calls[] = {SYS_exit_group, SYS_wait4, SYS_clone, SYS_set_robust_list,
                                 SYS_rt_sigprocmask};
    pthread_mutex_t deep[1000]; /* on pages of the stack that are new to the recorder */

    sandbox_calls(calls, COUNT_OF(calls), SANDBOX_ALLOW, SANDBOX_KILL);
    CHECK_EQUAL(pthread_mutex_init(deep, NULL), 0);

    const pid_t child = fork_checked();
    int status = 0;
    CHECK(child == 0 || (waitpid(child, &status, 0) == child && status == 0));
    exit(0);
}

static const struct step steps[] = {
    {"mutex", stage_mutex}, {"rubbish", wait_on_rubbish}, {"handler", wait_in_handler},
    {"loader", hog_loader}, {"confine", confine},         {"tightly", confine_tightly},
};

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    take_steps(steps, COUNT_OF(steps), argv + 1);
    return 0;
}
