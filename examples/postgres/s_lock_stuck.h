/* Ends a stuck lock in PostgreSQL's own PANIC. adapt.sh includes this at the end of s_lock.c. */
#ifndef S_LOCK_STUCK_H
#define S_LOCK_STUCK_H

struct s_lock_site s_lock_site;

static void panic_on_stuck(const spinpark_stuck_t *stuck)
{
    (void)stuck;
    s_lock_stuck(s_lock_site.file, s_lock_site.line, s_lock_site.function);
}

/* Runs in the postmaster, whose children inherit the result, and in every process that execs. */
__attribute__((constructor)) static void watch_for_stuck_locks(void)
{
    const char *chosen = getenv("SPINPARK_STUCK_AFTER");

    (void)spinpark_on_stuck(panic_on_stuck);
    /* About what PostgreSQL's thousand sleeps add up to. */
    if (!chosen || spinpark_set("STUCK_AFTER", chosen) != 0)
        (void)spinpark_set("STUCK_AFTER", "120s");
}

#endif
