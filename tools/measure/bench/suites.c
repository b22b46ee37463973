/* The published run. Crowded cells get longer rounds, in which every thread has had a CPU. */
#include "bench.h"

#define OURS      "spinpark preload"
#define PEERS     "pthread_spin pthread_mutex adaptive_mutex nsync abseil tbb ck_backoff ck_mcs select"
#define FIXED     "fixed-0 fixed-1us fixed-5us fixed-25us fixed-200us"
#define FALLBACKS "aix hpux posix park-sleep select"

#define COND_PEERS   "pthread_mutex nsync abseil"
#define RWLOCK_PEERS COND_PEERS " tbb ck_backoff"

#define QUEUES(suffix) "20/100:queue=1" suffix " 20/100:queue=64" suffix " 20/100:queue=1024" suffix
#define MIXES(load)    load ":writes=0 " load ":writes=1 " load ":writes=10 " load ":writes=50"

/* Threads that do little but lock, as on a table that is looked up in a loop. */
#define TIGHT_MIXES "10/0:writes=1 10/0:writes=4 10/0:writes=20 10/0:writes=50"

#define LOADS(suffix)                                                                              \
    "0/0" suffix " 20/100" suffix " 100/300" suffix " 100/1000" suffix " 1000/1000" suffix         \
    " 20000/20000" suffix

/* A long spin wins in the first phase, and takes the CPU from useful work in the second. */
#define OPPOSITE_PHASES "20000/20000+sleep20000/150000"

const struct heat heats[] = {
    /* Against the best peer. cells.awk names these suites too. */
    {"grid", "1t", LOADS(""), OURS, PEERS, "", 9, 6},
    {"grid", "1xt", LOADS(""), OURS, PEERS, "", 15, 12},
    {"grid", "2xt 8xt", LOADS(""), OURS, PEERS, "", 9, 32},
    {"grid", "32xt", LOADS(""), OURS, PEERS, "", 7, 100},
    {"pinned", "1xt", LOADS(":pinned"), OURS, PEERS, "", 15, 12},
    {"pinned", "2xt 8xt", LOADS(":pinned"), OURS, PEERS, "", 9, 32},
    {"pinned", "32xt", LOADS(":pinned"), OURS, PEERS, "", 7, 100},
    {"locks", "1xt 8xt", "100/300:locks=4 100/300:locks=1024", OURS, PEERS, "", 9, 28},
    {"processes", "1xp 8xp", "20/100 1000/1000", OURS, PEERS, "pthread_mutex", 9, 32},
    {"phases", "1xt 8xt", "20/100+20000/20000", OURS, PEERS, "", 7, 64},
    {"sleeper", "4xt", "sleep200000/1000", OURS, PEERS, "pthread_mutex", 7, 36},
    {"onecpu", "2t 16t", "100/300:onecpu", OURS, PEERS, "pthread_mutex", 7, 36},
    {"hogs", "1xt 4xt", "100/300:hogs 20000/20000:hogs", OURS, PEERS, "", 7, 64},
    {"coupled", "2xt 8xt", "100/300:locks=16:coupled", OURS, PEERS, "", 9, 48},
    {"crowd", "2000t", "100/300", OURS, PEERS, "", 3, 1000},
    {"crowd", "4096t", "sleep100000/1000:locks=2048", OURS, PEERS, "", 3, 500},

    /* The other primitives, against their best peer and glibc. */
    {"cond", "2t 8t 64t", QUEUES("") " " QUEUES(":outside"), "spinpark", COND_PEERS,
     "pthread_mutex", 7, 30},
    {"cond", "2t", "20/0:ping-pong", "spinpark", COND_PEERS, "pthread_mutex", 7, 30},
    {"cond", "65t", "20/0:broadcast", "spinpark", COND_PEERS, "pthread_mutex", 7, 30},
    {"rwlock", "1t", MIXES("20/100") " " MIXES("5000/1000"), "spinpark", RWLOCK_PEERS,
     "pthread_mutex", 7, 5},
    {"rwlock", "2t", MIXES("20/100") " " MIXES("5000/1000") " " TIGHT_MIXES, "spinpark",
     RWLOCK_PEERS, "pthread_mutex", 11, 10},
    {"rwlock", "3xt", TIGHT_MIXES, "spinpark", RWLOCK_PEERS, "pthread_mutex", 7, 30},
    {"rwlock", "4xt", MIXES("20/100") " " MIXES("5000/1000"), "spinpark", RWLOCK_PEERS,
     "pthread_mutex", 7, 30},
    {"rwlock", "32xt", MIXES("20/100") " " MIXES("5000/1000") " " TIGHT_MIXES, "spinpark",
     RWLOCK_PEERS, "pthread_mutex", 5, 80},
    {"readers", "1t 2t", "10/0:writes=0", "spinpark", "", "pthread_mutex", 21, 8},

    /* Against one named lock. */
    {"uncontended", "1t", "0/0", OURS, "", "pthread_spin", 41, 6},
    {"fairness", "1xt", "20000/0", OURS, "", "nsync", 5, 100},
    {"fairness", "4xt", "20000/0", OURS, PEERS, "nsync", 5, 150},
    {"fairness", "32xt", "1000/1000:timed", OURS, "", "nsync", 5, 300},
    {"served", "2000t", "1000/0:timed", "spinpark", "", "", 1, 6000},
    {"shared", "4xp", "20000/0", "spinpark", "", "pthread_mutex", 3, 150},
    {"adaptation", "1xt", LOADS(""), "spinpark", FIXED, "", 11, 12},
    {"adaptation", "8xt", LOADS(""), "spinpark", FIXED, "", 7, 32},
    {"adaptation", "8xt", OPPOSITE_PHASES, "spinpark", FIXED, "", 7, 96},

    /* What programs do to a drop-in lock. */
    {"confined", "8t", "100/300:onecpu-late", OURS, "", "pthread_mutex", 5, 40},
    {"confined", "8t", "100/300:quota", OURS, "", "pthread_mutex", 3, 160},
    {"long-sleeper", "9t", "sleep50000000/0", OURS, "", "pthread_mutex", 1, 400},
    {"real-time", "2t", "20000/1000:onecpu:fifo", OURS, "pthread_mutex", "pthread_spin", 3, 80},
    {"recovery", "1t 1xt", "20/100 20/100:cancelled 20/100:forked", OURS, "", "pthread_spin", 7,
     12},
    {"scale", "1xt", "20/100:locks=1000 20/100:locks=1000000", OURS, "", "pthread_spin", 5, 30},

    /* Against spinpark's defaults. */
    {"report", "1t", "0/0", "report-on", "", "spinpark", 21, 6},
    {"report", "1xt 8xt", "100/300 1000/1000", "report-on", "", "spinpark", 9, 28},
    {"slots", "8xt", LOADS(""), "spinpark-3-slots", "", "spinpark", 5, 32},
    {"fallbacks", "8xt 8xp", "100/300 20000/20000", FALLBACKS, "", "spinpark", 5, 32},
    {"hand-over", "2t 2p", "sleep3000000/0:turns", FALLBACKS, "", "spinpark", 3, 60},
    {0},
};

#define GLIBC_PEERS "pthread_spin pthread_mutex adaptive_mutex"
#define QUICK_LOADS "20/100 200/1000 300/30000 3000/30000"

const struct heat quick_heats[] = {
    {"quick", "1t", "0/0", "spinpark mutex-preload", GLIBC_PEERS, "pthread_mutex", 15, 20},
    {"quick", "1xt 8xt", QUICK_LOADS, "spinpark mutex-preload", GLIBC_PEERS, "pthread_mutex", 7,
     100},
    {"quick", "1xp 8xp", "200/1000", "spinpark", GLIBC_PEERS, "pthread_mutex", 7, 100},
    {"quick", "1xt", "20/100:writes=0 20/100:writes=10", "spinpark", "pthread_mutex",
     "pthread_mutex", 7, 100},
    {"quick", "2xt", "20/100:queue=64", "spinpark mutex-preload", "pthread_mutex", "pthread_mutex",
     7, 100},
    {0},
};

const struct heat custom_heat = {"custom", "", "", OURS, PEERS, "", 9, 36};
