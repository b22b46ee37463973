/*
 * The first word of glibc's pthread_mutex_t.
 *
 *    31  24 23   14 13  4     3        2       1       0
 *   +------+-------+-----+---------+-------+--------+------+
 *   |  0   | stamp |  0  | HANDOFF | FRONT | PARKED | held |     any word but 0 is held
 *   +------+-------+-----+---------+-------+--------+------+
 *
 * glibc's waiters exchange in a 2, which reads here as PARKED, and its unlock wakes one sleeper if
 * the word was above 1. So each side makes the wake-ups that the other owes. Its sleepers have no
 * timeout and use private futexes, so every release is atomic and every queue is private.
 */
#ifndef SPK_WORD_GLIBC_MUTEX_H
#define SPK_WORD_GLIBC_MUTEX_H

#include "glibc/mutex.h"

#define FOREIGN_FREE       0U
#define FOREIGN_HELD       GLIBC_HELD
#define FOREIGN_FLAG_SHIFT 1
#define FOREIGN_IS_SHARED  false

#define WORD_HAS_UNTIMED_SLEEPERS
#define word_holder(word) arch_load(glibc_owner(word))

#include "foreign.h"

#endif
