/* This process's recording: the command's if there is one, and else its own. */
#ifndef SPK_PROFILE_STORE_H
#define SPK_PROFILE_STORE_H

#include "profile/format/recording.h"

extern INTERNAL struct recording *spk_recording;
extern INTERNAL bool spk_seeks_holders; /* under `spinpark record` */
extern INTERNAL uint32_t spk_process;   /* this one's id */

/* Returns false for want of memory. */
bool spk_store_start(void);

/* The child must then forget which records of locks it had. */
void spk_store_after_fork(void);

#define CAPACITY_OF(kind) (uint32_t)(sizeof spk_recording->kind / sizeof *spk_recording->kind)

#define TAKE_RECORD(kind) take_record(&spk_recording->head.kind, CAPACITY_OF(kind))

/*
 * Whether something that has no record gets one now, for this much waiting. The first half of a
 * table is free. From there the price doubles step by step, and is paid by chance, so that a table
 * does not fill and whatever has a large share of the waiting gets in, however late it comes.
 */
bool spk_store_admits(uint32_t used, uint32_t capacity, uint64_t waiting);

/* A record, or 0 if it is not admitted. */
#define EARN_RECORD(kind, waiting)                                                                 \
    (spk_store_admits(LOAD(spk_recording->head.kind), CAPACITY_OF(kind), waiting)                  \
         ? TAKE_RECORD(kind)                                                                       \
         : 0)

/* Each kind of record starts the hash of its contents with its own seed. */
enum seed {
    SEED_OF_STACK = 1,
    SEED_OF_POOL,
    SEED_OF_SITE,
    SEED_OF_SAMPLE
};

/* The record, below `capacity`, that any process has listed under the hash. Or 0. */
uint32_t spk_store_find(uint64_t hash, uint32_t capacity);

/* Threads that list the same hash at once leave twins, which a report merges. */
void spk_store_list(uint64_t hash, uint32_t record);

#endif
