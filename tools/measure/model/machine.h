/* The modelled machines. docs/internals/model.md gives the source of every figure. */
#ifndef MODEL_MACHINE_H
#define MODEL_MACHINE_H

#define MOST_CORES 64
#define MOST_CPUS  128

/* Times are in nanoseconds. */
struct machine {
    const char *name;
    unsigned sockets;
    unsigned cores;  /* in all */
    unsigned ways;   /* hardware threads in a core */
    unsigned local;  /* moving a cache line within a socket */
    unsigned remote; /* and between sockets */
    unsigned atomic; /* a read-modify-write, or a fence, on top of any move */
    unsigned relax;  /* one turn of a polling loop */
    unsigned wake;   /* from a wake-up until an idle CPU runs the sleeper */
};

/* The same on every machine. */
enum {
    CLOCK_COST = 25,
    SYSTEM_CALL_COST = 500,
    WAKER_COST = 1500, /* what finding a sleeper adds to the call */
    SWITCH_COST = 1500,
    TIMER_SLACK = 50000,
    TIME_SLICE = 4000000,
    LEAST_SLICE = 1000000, /* how long a thread runs before a woken one may preempt it */
    CLEAN_READS_AT_ONCE = 4
};

/* Named by $MODEL_MACHINE, because the library counts the CPUs before main() starts. */
const struct machine *the_machine(void);

#endif
