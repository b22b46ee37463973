/*
 * Every constant of the waiting policy, under the rule that it serves. Times are nanoseconds.
 * tools/measure/ablation.sh takes each rule out by changing a constant here, and prints what that
 * costs.
 */
#ifndef SPK_TUNING_H
#define SPK_TUNING_H

#include "base/arithmetic.h"

/* ---- 1. Spin for a learned budget (budget.h) ---- */

/* Polls before the clock is first read. Most waits take less time than the bookkeeping would. */
#define BRIEF_POLLS 32

/* A shrunken budget cannot see that a full one would win again, so it tries one this often. */
#define PROBE_EVERY 256

/* Whether a lock without a history starts from what other such locks have taught. */
#define INHERITS_BUDGET 1

/* ---- 2. Back off (backoff.h) ---- */

/* The gap between polls doubles from about one cache-line transfer to a small part of a wake-up. */
#define FIRST_GAP   40
#define LONGEST_GAP 500

/* A slow poll shows a congested cache line, so the gap is at least this many times as long. */
#define GAP_PER_POLL_TIME 2
#define CONGESTED_GAP     4000

/* A waiter that sees the lock free and still loses it is not needed, so it backs off for longer. */
#define BACKS_OFF_AFTER_LOST_RACE 1
#define FIRST_BACKOFF             2000
#define LONGEST_BACKOFF           16000

/*
 * Once in so many collisions a thread times a run of polls. If they wait for the cache line for
 * longer than the rest take, moving it costs more than this thread's CPU adds. So it makes the
 * longest backoff at its next 1, 2, 4... collisions, for as long as the verdict stays the same.
 */
#define JUDGE_EVERY      64
#define JUDGING_POLLS    16
#define CLOCK_NOISE      15
#define BOUNCING_PERCENT 130
#define MOST_BACKOFFS    32

/* ---- 3. Few spinners (spinners.h) ---- */

/* A spin that is this short is not counted, since joining the spinners would cost as much. */
#define SHORT_BUDGET 1000

/* How many woken waiters may spin besides. Without a bound they can crowd out the holder. */
#define ROOM_FOR_WOKEN 4

/* Leaving the table takes a cache miss, which a winner makes after its release (sync/contend.h). */
#define WINNERS_STAY_COUNTED 1

/* After meeting other spinners, a thread joins them at once in this many waits. */
#define CROWDED_WAITS 2

/* ---- 4. No wake-up while a waiter is spinning (spinners.h) ---- */

#define SPINNERS_DEFER_WAKES 1

/* ---- 5. Serve the oldest sleeper ---- */

/* While spinners come and go they put a wake-up off for 2^17 ns: 0.13 s for a thousand sleepers. */
#define WAKE_EVERY_SHIFT 17

/*
 * A handoff stops everyone else, so a woken waiter first competes for this part of FAIR_AFTER.
 * Otherwise every sleeper in a crowd, having waited that long, would ask for one.
 */
#define QUANTUM_PERCENT 50

/* How long a released lock waits for the waiter that asked for it, which may have died. */
#define HANDOFF_LASTS MILLISECOND

/* Rivals that only try never give up their CPUs, so they leave a woken waiter some time slices. */
#define WOKEN_COMES_WITHIN (100 * MILLISECOND)

/* A writer that has waited this long for readers lets others by, in case one of them is nested. */
#define STEP_BACK_AFTER (100 * MILLISECOND)

/* ---- 6. Yield before parking (yield.h) ---- */

#define YIELDS 1

/*
 * A lone waiter's first steps are yields, and are not counted. They are enough to reach a preempted
 * holder on the same CPU, and take a few microseconds on an idle one.
 */
#define LONE_STEPS 8

/* A writer that waits for readers keeps everyone else out, so it yields only after its spin. */
#define WRITERS_YIELD_LAST 1

/* A yield can last a round of the run queue, so a waiter with a nearer deadline makes none. */
#define LONGEST_YIELD SECOND

/* What a yield takes from the spin budget: about one system call. */
#define YIELD_COST 500

/* No contender runs this long without colliding, so whoever did is unrelated to the locks. */
#define UNRELATED_RUNS_FOR MILLISECOND

/* Yields may give unrelated threads one part in this many of a CPU, and two time slices at once. */
#define UNRELATED_SHARE 32
#define UNRELATED_BURST (5 * MILLISECOND)

/* ---- 7. One safety timeout (park.c) ---- */

/* It doubles up to this many times RESCUE_AFTER, and further only while the queue is moving. */
#define SAFETY_GROWTH          8
#define TIMEOUT_OUTGROWS_QUEUE 1

/* A watcher's first sleep. It is longer than a scheduler tick, which makes its timer cheap. */
#define WATCH_LASTS (10 * MILLISECOND)

/* A signalled waiter that has not left a shared condition after this long is taken for dead. */
#define LEAVING_TAKES SECOND

/* Where the kernel cannot wait on the lock, each sleep is a quarter of the wait so far. */
#define SHORTEST_SLEEP (50 * MICROSECOND)
#define LONGEST_SLEEP  (8 * MILLISECOND)

#endif
