/* What a peer's module exports, under the name `peer`. */
#ifndef BENCH_PEER_H
#define BENCH_PEER_H

#include <stdbool.h>

#define LOCK_BYTES 56

typedef void (*lock_call)(void *lock);

/* Where a library has the function, point straight at it: a wrapper would cost one more jump. */
#define DIRECT(function) ((lock_call)(void (*)(void))(function))

/* Each `init` gets LOCK_BYTES of zeroes. */
struct peer {
    /* False if the lock cannot serve several processes as asked. */
    bool (*init)(void *lock, bool between_processes);
    lock_call lock;
    lock_call unlock;
    bool holds_one_at_a_time;
};

/* A module may also export these, under the names `peer_cond` and `peer_rwlock`. */
struct peer_cond {
    void (*init)(void *cond);
    void (*wait)(void *cond, void *lock);
    lock_call signal;
    lock_call broadcast;
};

struct peer_rwlock {
    void (*init)(void *lock);
    lock_call read;
    lock_call end_read;
    lock_call write;
    lock_call end_write;
};

#define DIRECT_WAIT(function) ((void (*)(void *, void *))(void (*)(void))(function))

#ifdef __cplusplus
extern "C" {
#endif
extern const struct peer peer;
extern const struct peer_cond peer_cond;
extern const struct peer_rwlock peer_rwlock;
#ifdef __cplusplus
}
#endif

#endif
