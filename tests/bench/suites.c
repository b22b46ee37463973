/* The published run. Crowded cells get longer rounds, to span many time slices. */
#include "bench.h"

#define OURS      "spinpark preload"
#define PEERS     "pthread_spin pthread_mutex adaptive_mutex nsync abseil tbb ck_backoff ck_mcs select"
#define FIXED     "fixed-0 fixed-1us fixed-5us fixed-25us fixed-200us"
#define FALLBACKS "aix hpux posix park-sleep select"

#define LOADS(suffix)                                                                              \
    "0/0" suffix " 20/100" suffix " 100/300" suffix " 100/1000" suffix " 1000/1000" suffix         \
    " 20000/20000" suffix
#define PHASES "1000/1000+sleep100000/400000"

const struct heat heats[] = {
    {"grid", "1t", LOADS(""), OURS, PEERS, "", 9, 8},
    {"grid", "1xt", LOADS(""), OURS, PEERS, "", 11, 16},
    {"grid", "2xt 8xt 32xt", LOADS(""), OURS, PEERS, "", 9, 40},
    {"pinned", "1xt", LOADS(":pinned"), OURS, PEERS, "", 11, 16},
    {"pinned", "8xt", LOADS(":pinned"), OURS, PEERS, "", 9, 40},
    {"locks", "1xt 8xt", "100/300:locks=4 100/300:locks=1024", OURS, PEERS, "", 9, 30},
    {"processes", "1xp 8xp", "20/100 1000/1000", OURS, PEERS, "pthread_mutex", 9, 40},
    {"phases", "1xt 8xt", "20/100+20000/20000", OURS, PEERS, "", 7, 80},
    {"sleeper", "4xt", "sleep200000/1000", OURS, PEERS, "pthread_mutex", 9, 40},
    {"onecpu", "2t 16t", "100/300:onecpu", OURS, PEERS, "pthread_mutex", 9, 40},

    {"uncontended", "1t", "0/0", OURS, "", "pthread_spin", 61, 8},
    {"collapse", "32xt", "100/300", OURS, "pthread_mutex", "pthread_spin", 5, 250},
    {"fairness", "1xt 4xt", "20000/0", OURS, "", "nsync", 5, 250},
    {"fairness", "32xt", "1000/1000:timed", OURS, "", "nsync", 5, 400},
    {"adaptation", "1xt 8xt", "20/100 100/1000 1000/1000 20000/20000", "spinpark", FIXED, "", 9,
     25},
    {"adaptation", "8xt", PHASES, "spinpark", FIXED, "", 9, 80},

    {"confined", "8t", "100/300:onecpu-late 100/300:quota", OURS, "", "pthread_mutex", 7, 80},
    {"long-sleeper", "9t", "sleep50000000/0", OURS, "", "pthread_mutex", 1, 400},
    {"real-time", "2t", "20000/1000:onecpu:fifo", OURS, "pthread_mutex", "pthread_spin", 3, 80},
    {"recovery", "1t 1xt", "20/100:cancelled 20/100:forked", OURS, "", "pthread_spin", 7, 16},
    {"scale", "2000t", "100/300", OURS, "", "pthread_mutex", 3, 200},
    {"scale", "1xt", "20/100:locks=1000 20/100:locks=1000000", OURS, "", "pthread_spin", 5, 30},

    {"report", "1t", "0/0", "report-on", "", "spinpark", 31, 8},
    {"report", "1xt 8xt", "100/300 1000/1000", "report-on", "", "spinpark", 13, 30},
    {"fallbacks", "8xt 8xp", "100/300 20000/20000", FALLBACKS, "", "spinpark", 5, 40},
    {"hand-over", "2t 2p", "sleep3000000/0:turns", FALLBACKS, "", "spinpark", 3, 80},
    {"noise", "1t 1xt 8xt", "100/300", "pthread_mutex-again", "", "pthread_mutex", 9, 40},
    {0},
};

const struct heat custom_heat = {"custom", "", "", OURS, PEERS, "", 9, 40};
