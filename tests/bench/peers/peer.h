/* What a peer's module exports, under the name `peer`. */
#ifndef BENCH_PEER_H
#define BENCH_PEER_H

#include <stdbool.h>

#define LOCK_BYTES 56

typedef void (*lock_call)(void *lock);

/* Where a library has the function, point straight at it: a wrapper would cost one more jump. */
#define DIRECT(function) ((lock_call)(void (*)(void))(function))

struct peer {
    /* Gets LOCK_BYTES of zeroes. False if the lock cannot serve several processes as asked. */
    bool (*init)(void *lock, bool between_processes);
    lock_call lock;
    lock_call unlock;
    bool holds_one_at_a_time;
};

#ifdef __cplusplus
extern "C" const struct peer peer;
#else
extern const struct peer peer;
#endif

#endif
