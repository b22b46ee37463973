#include "soak.h"

#include <inttypes.h>

static const char usage[] =
    "usage: %s [--seconds N] [--acquisitions N] [--seed N] [--no-rescue]\n"
    "Runs until it has done both the seconds and the acquisitions, and at least one epoch.\n"
    "  --seed N     fixes every choice, though not the scheduler's; each epoch adds one\n"
    "  --no-rescue  makes a lost wake-up a hang, and leaves out what may rely on the rescue:\n"
    "               killed waiters and libc's own code\n"
    "Run soak_preloaded with LD_PRELOAD naming libspinpark-preload.so.\n";

struct epoch *epoch;

static struct {
    uint64_t seconds;
    uint64_t acquisitions;
    uint64_t seed;
    bool rescue;
} options = {.seed = 1, .rescue = true};

static struct {
    uint64_t acquisitions;
    uint64_t contended;
    uint64_t parks;
    uint64_t rescues;
    uint64_t mischiefs;
} totals;

static bool parse_number(const char *text, uint64_t *number)
{
    char *end = NULL;
    if (!text || *text < '0' || *text > '9')
        return false;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return errno == 0 && *end == '\0';
}

static void parse_options(char **arguments)
{
    for (char **next = arguments + 1; *next; next++) {
        const char *option = *next;
        bool understood = strcmp(option, "--no-rescue") == 0;
        if (understood)
            options.rescue = false;
        else if (strcmp(option, "--seconds") == 0)
            understood = parse_number(*++next, &options.seconds);
        else if (strcmp(option, "--acquisitions") == 0)
            understood = parse_number(*++next, &options.acquisitions);
        else if (strcmp(option, "--seed") == 0)
            understood = parse_number(*++next, &options.seed);
        if (understood)
            continue;

        const bool asked = strcmp(option, "--help") == 0;
        if (!asked)
            (void)fprintf(stderr, "%s: unknown, or needs a whole number\n", option);
        (void)fprintf(asked ? stdout : stderr, usage, arguments[0]);
        exit(asked ? 0 : 2);
    }
}

static void prepare_epoch(uint64_t seed)
{
    pthread_barrierattr_t attributes;
    uint64_t random = seed;

    memset((void *)epoch, 0, sizeof *epoch);
    epoch->seed = seed;
    epoch->rounds = SANITIZED ? 10 : 50;
    epoch->rescue = options.rescue;
    CHECK_EQUAL(pthread_barrierattr_init(&attributes), 0);
    CHECK_EQUAL(pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED), 0);
    CHECK_EQUAL(pthread_barrier_init(&epoch->round_end, &attributes, PROCESSES * THREADS), 0);
    for (int i = 0; i < LOCKS; i++)
        CHECK_EQUAL(SUBJECT(init)(&epoch->shared_locks[i].lock, SUBJECT_SHARED), 0);
    prepare_primitives(&epoch->shared_primitives, SPINPARK_SHARED);
    for (int i = 0; i < PROCESSES; i++) {
        epoch->processes[i].main.random = draw(&random, UINT32_MAX);
        for (int thread = 0; thread < THREADS; thread++)
            epoch->processes[i].workers[thread].random = draw(&random, UINT32_MAX);
    }
}

/* Returns false as soon as one fails, since the others would wait for it at the barrier. */
static bool run_processes(void)
{
    pid_t running[PROCESSES];
    bool passed = true;

    for (int i = 0; i < PROCESSES; i++)
        running[i] = start_process(run_process, &epoch->processes[i]);
    for (int left = PROCESSES; left > 0; left--) {
        int status = 0;
        const pid_t ended = wait(&status);
        CHECK(ended > 0);
        if (passed && WIFSIGNALED(status))
            (void)fprintf(stderr, "a process %s\n",
                          WTERMSIG(status) == SIGALRM ? "hung" : "was ended by a signal");
        passed = passed && status == 0;
        for (int i = 0; i < PROCESSES; i++) {
            if (running[i] == ended)
                running[i] = 0;
            else if (running[i] && !passed)
                (void)kill(running[i], SIGKILL);
        }
    }
    return passed;
}

static bool counts_agree(void)
{
    uint64_t counted = finish_primitives(&epoch->shared_primitives);
    uint64_t turns = 0;

    for (int i = 0; i < LOCKS; i++) {
        check_idle(&epoch->shared_locks[i].lock);
        counted += epoch->shared_locks[i].count;
    }
    for (const struct process *each = epoch->processes; each < epoch->processes + PROCESSES;
         each++) {
        counted += each->private_count;
        turns += each->main.turns + each->victim.turns;
        for (int thread = 0; thread < THREADS; thread++)
            turns += each->workers[thread].turns;
        totals.contended += each->stats.contended;
        totals.parks += each->stats.parks;
        totals.rescues += each->stats.rescues;
        totals.mischiefs += each->mischiefs;
    }
    totals.acquisitions += turns;
    if (counted != turns)
        (void)fprintf(stderr, "%" PRIu64 " turns were taken, but %" PRIu64 " counted\n", turns,
                      counted);
    return counted == turns;
}

static void print_totals(uint64_t seconds)
{
    printf("%" PRIu64 " s: %" PRIu64 " acquisitions, %" PRIu64 " contended, %" PRIu64
           " parks, %" PRIu64 " rescues, %" PRIu64 " disturbances\n",
           seconds, totals.acquisitions, totals.contended, totals.parks, totals.rescues,
           totals.mischiefs);
    (void)fflush(stdout);
}

int main(int argc, char **argv)
{
    const uint64_t started = now_ns();
    uint64_t seconds = 0;

    (void)argc;
    parse_options(argv);
    /* Short, so that the soak's time goes on locking and not on waiting to be rescued. */
    set("SPINPARK_RESCUE_AFTER", options.rescue ? "5ms" : "never");
    epoch = shared_memory(sizeof *epoch);
    for (uint64_t seed = options.seed;; seed++) {
        prepare_epoch(seed);
        if (!run_processes() || !counts_agree()) {
            (void)fprintf(stderr, "FAILED in the epoch that --seed %" PRIu64 " runs first\n", seed);
            return 1;
        }
        const uint64_t before = seconds;
        seconds = (now_ns() - started) / MS(1000);
        if (seconds >= options.seconds && totals.acquisitions >= options.acquisitions)
            break;
        if (seconds / 10 != before / 10)
            print_totals(seconds);
    }
    print_totals(seconds);
    CHECK(totals.parks > 0);
    printf("exact counts and no hang\n");
    return 0;
}
