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

/* A short spin cannot show that a full one would win. So try one after this many failed spins. */
#define PROBE_EVERY 256

/* Whether a lock without a history starts from what other such locks have taught. */
#define INHERITS_BUDGET 1

/* ---- 2. Back off (backoff.h) ---- */

/* The gap between polls doubles from about one cache-line transfer to a small part of a wake-up. */
#define FIRST_GAP   40
#define LONGEST_GAP 500

/* A slow poll shows a congested cache line. So the gap is at least this many times what the poll
 * took, up to CONGESTED_GAP. */
#define GAP_PER_POLL_TIME 2
#define CONGESTED_GAP     4000

/* If a waiter sees the lock free and still loses it, others keep the lock busy. So it backs off. */
#define BACKS_OFF_AFTER_LOST_RACE 1
#define FIRST_BACKOFF             2000
#define LONGEST_BACKOFF           16000

/*
 * A collision is a first attempt that fails. Every JUDGE_EVERY collisions, a thread times some
 * polls. If cache misses take over BOUNCING_PERCENT of the time that hits take, the lock does
 * better without this thread. So it backs off at its next collision, and times again. Each such
 * result doubles the number and the length of its backoffs, and any other halves them.
 */
#define JUDGE_EVERY      64
#define JUDGING_POLLS    16
#define CLOCK_NOISE      11 /* just over the 10 ns by which some clocks step */
#define BOUNCING_PERCENT 130
#define MOST_BACKOFFS    32

/*
 * A thread that releases without an atomic starts its next piece of work before other CPUs see the
 * release. So it wants the lock again while its rival still holds it, and they collide at every
 * turn. To break that rhythm, this many releases are atomic after a win in the brief polls. Only
 * spinpark_t has room for the count, in its stamp's ten bits (sync/word/native.h).
 */
#define ATOMIC_RELEASES 1023U

/* ---- 3. Few spinners (spinners.h) ---- */

/* A lone waiter with a budget this short does not join the spinners, which would cost as much. */
#define SHORT_BUDGET 1000

/* A woken waiter spins whatever the setting SPINNERS says, if the count has room. */
#define ROOM_FOR_WOKEN MOST_SPINNERS

/* A winner leaves the count of spinners only after its release, so that the cache miss does not
 * lengthen its hold (sync/contend.h). */
#define WINNERS_STAY_COUNTED 1

/* After meeting other spinners, a thread joins them at once in this many waits. */
#define CROWDED_WAITS 2

/* A long spin leaves the count and joins again this often, so that it is not taken for dead. */
#define REJOIN_EVERY (4 * MILLISECOND)

/* ---- 4. No wake-up while a waiter is spinning (spinners.h) ---- */

#define SPINNERS_DEFER_WAKES 1

/* ---- 5. Serve the oldest sleeper ---- */

/* Spinners that keep arriving may put each wake-up off for up to 2^17 ns, which is 131 us. So a
 * queue of a thousand sleepers is served in 0.13 s. */
#define WAKE_EVERY_SHIFT 17

/*
 * A handoff stops everyone else, so a woken waiter first competes for this part of FAIR_AFTER.
 * Otherwise every sleeper in a crowd, having waited that long, would ask for one.
 */
#define QUANTUM_PERCENT 50

/* How long a released lock waits for the waiter that asked for it, which may have died. */
#define HANDOFF_LASTS MILLISECOND

/* How long trylock leaves a handoff to a woken waiter. Threads that loop on trylock never sleep,
 * so that waiter may wait several time slices for a CPU. */
#define WOKEN_COMES_WITHIN (100 * MILLISECOND)

/* The same for a writer of this process whose readers have left. It has not been killed, and among
 * thousands of threads it can wait longer than that for a CPU. */
#define OWN_WRITER_COMES_WITHIN (2 * SECOND)

/* A writer that has seen no reader leave for this long lets a queued thread go first. That may be a
 * reader that already holds the lock, and the two would otherwise deadlock. */
#define STEP_BACK_AFTER (100 * MILLISECOND)

/* Writers then rest for this part of the round. */
#define ROUND_PER_REST 4

/* A reader that may hold the lock already stays past its deadline, and looks again at doubling
 * intervals. If they began shorter, a crowd of such readers would keep the writer off the CPU. */
#define FIRST_OVERTIME MILLISECOND

/* In the end it passes unchecked. That can fail only if the writer has stopped in mid-call. */
#define PASSES_AFTER_OVERTIME (900 * MILLISECOND)
#define LONGEST_OVERTIME      SECOND

/* How often a process wakes a writer that waits for readers, to learn whether it is still there. */
#define PROBE_WRITER_EVERY (100 * MILLISECOND)
#define ENTRIES_PER_PROBE  4

/* A writer of this process is not probed until it has slept this long. It seems to be gone as
 * it goes to sleep or times out, and no round ends at about this time. */
#define PROBE_OWN_WRITER_AFTER (STEP_BACK_AFTER * 3 / 2)

/* Where a killed writer cannot be told from a sleeping one, a reader evicts it after this long. A
 * live one has usually let the reader in by then. */
#define WRITER_STEPS_BACK_WITHIN (4 * SECOND)

/* On a shared lock, readers that have kept passing for this long pause at these times
 * (streaks.h). */
#define PASSERS_PAUSE_AFTER (400 * MILLISECOND)
#define PASSERS_PAUSE_EVERY (UINT64_C(1) << 30) /* 1.07 s */
#define PASSERS_PAUSE_FOR   (PASSERS_PAUSE_EVERY / 8)

/* All readers of glibc's lock pass, so its pauses come sooner and are shorter. */
#define READERS_PAUSE_EVERY (UINT64_C(1) << 26) /* 67 ms */
#define READERS_PAUSE_FOR   (READERS_PAUSE_EVERY / 16)

/* A gap between passes that ends a streak. No pause may be longer. */
#define STREAK_ENDS_AFTER PASSERS_PAUSE_FOR

/* ---- 6. Yield before parking (yield.h) ---- */

#define YIELDS 1

/*
 * A lone waiter's first pauses are yields, made before it joins the count of spinners. This many
 * are enough to reach a preempted holder on the same CPU, and take a few microseconds if it is
 * otherwise idle.
 */
#define LONE_STEPS 8

/* A signal from another CPU often comes sooner than a yield would return. So a thread that has its
 * CPU to itself polls a condition this often before it yields. */
#define SIGNAL_POLLS 64

/* A signal may take several threads' turns to come, and a waiter that kept its CPU would hold them
 * up and learn that spinning fails. So on a condition a long spin yields whenever it may. */
#define CONDITIONS_ONLY_YIELD 1

/* A waiter's first yields do not count towards FAIR_AFTER. On a crowded machine one takes longer
 * than that, so every waiter would come back starving, and every release would be a handoff. */
#define FREE_YIELDS 2

/* A writer that waits for readers keeps everyone else out, so it yields only after its spin. */
#define WRITERS_YIELD_LAST 1

/* A yield can last a round of the run queue, so a waiter with a nearer deadline makes none. */
#define LONGEST_YIELD SECOND

/* What a yield takes from the spin budget: about one system call. */
#define YIELD_COST 500

/* If no waiter was seen on a CPU for this long during a yield, the CPU went to an unrelated thread.
 * One that competes for a lock would have had to wait sooner. */
#define UNRELATED_RUNS_FOR MILLISECOND

/* Yields may give unrelated threads 1/UNRELATED_SHARE of a CPU on average, in bursts of about two
 * time slices. */
#define UNRELATED_SHARE 32
#define UNRELATED_BURST (5 * MILLISECOND)

/* ---- 7. One safety timeout (park.c) ---- */

/* The timeout doubles at each expiry, until it is SAFETY_GROWTH * RESCUE_AFTER. It grows further
 * only while other sleepers are being woken. */
#define SAFETY_GROWTH          8
#define TIMEOUT_OUTGROWS_QUEUE 1

/* The first timeout of a watcher: a waiter whose PARKED an unlocked release may have wiped
 * (sync/word/word.h). It is longer than a scheduler tick, which makes its timer cheap. */
#define WATCH_LASTS (10 * MILLISECOND)

/* A woken waiter leaves a condition within this long, unless it is stalled or gone. */
#define LEAVING_TAKES SECOND

/* Where the kernel cannot wait on the lock, each sleep is a quarter of the wait so far. */
#define SHORTEST_SLEEP (50 * MICROSECOND)
#define LONGEST_SLEEP  (8 * MILLISECOND)

#endif
