/* Ends a stuck lock in PostgreSQL's own PANIC. adapt.sh includes this at the end of s_lock.c. */
#ifndef S_LOCK_STUCK_H
#define S_LOCK_STUCK_H

/* Where this process is waiting. Unknown only if SPINPARK_STUCK_AFTER is under a second. */
static const char *waiting_file = "(unknown)";
static const char *waiting_function;
static int waiting_line;

static void panic_on_stuck(const spinpark_stuck_t *stuck)
{
    (void)stuck;
    s_lock_stuck(waiting_file, waiting_line, waiting_function);
}

/* Runs in the postmaster, whose children inherit the handler, and in every process that execs. */
__attribute__((constructor)) static void install_stuck_handler(void)
{
    (void)spinpark_on_stuck(panic_on_stuck);
}

int s_lock_or_panic(spinpark_t *lock, const char *file, int line, const char *function)
{
    char chosen[64] = "never";

    waiting_file = file;
    waiting_function = function;
    waiting_line = line;

    /* Two minutes is about what PostgreSQL's thousand sleeps add up to. */
    (void)spinpark_get("STUCK_AFTER", chosen, sizeof chosen);
    if (strcmp(chosen, "never") == 0)
        (void)spinpark_set("STUCK_AFTER", "120s");
    (void)spinpark_lock(lock);
    (void)spinpark_set("STUCK_AFTER", chosen);
    return 1;
}

#endif
