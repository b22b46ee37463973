/* A program that uses liburcu itself, fork hooks and all. */
#include "subject.h"

#include <urcu/urcu-bp.h>

static spinpark_t rcu_users_lock;

static void wait_once(void)
{
    take(&rcu_users_lock);
    CHECK_EQUAL(spinpark_lock_for(&rcu_users_lock, 0), ETIMEDOUT);
    release(&rcu_users_lock);
}

static void *work(void *unused)
{
    urcu_bp_read_lock();
    wait_once();
    CHECK_EQUAL(spinpark_destroy(&rcu_users_lock), 0);
    CHECK_EQUAL(spinpark_report(NULL), 0);
    urcu_bp_read_unlock();
    CHECK(!urcu_bp_read_ongoing());
    urcu_bp_synchronize_rcu();
    return unused;
}

/* This thread is new to liburcu, and waits while it holds the mutex that registering takes. */
static void *fork_with_hooks(void *unused)
{
    urcu_bp_before_fork();
    wait_once();
    const pid_t child = fork_checked();
    if (child == 0) {
        urcu_bp_after_fork_child();
        work(NULL);
        _Exit(0);
    }
    urcu_bp_after_fork_parent();
    join_process(child);
    return unused;
}

int main(void)
{
    join_thread(start_thread(work, NULL));
    join_thread(start_thread(fork_with_hooks, NULL));
    work(NULL);
    return 0;
}
