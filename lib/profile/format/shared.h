/* Memory that recording threads and a report touch at once. The module needs GCC or Clang. */
#ifndef SPK_PROFILE_SHARED_H
#define SPK_PROFILE_SHARED_H

/* Indivisible but unordered. */
#define LOAD(cell)         __atomic_load_n(&(cell), __ATOMIC_RELAXED)
#define STORE(cell, value) __atomic_store_n(&(cell), value, __ATOMIC_RELAXED)
#define ADD(cell, amount)  __atomic_fetch_add(&(cell), amount, __ATOMIC_RELAXED)
#define SUB(cell, amount)  __atomic_fetch_sub(&(cell), amount, __ATOMIC_RELAXED)
#define SWAP(cell, value)  __atomic_exchange_n(&(cell), value, __ATOMIC_RELAXED)

/* PUBLISH pairs with a later OBSERVE or CLAIM of the same cell. */
#define PUBLISH(cell, value)  __atomic_store_n(&(cell), value, __ATOMIC_RELEASE)
#define OBSERVE(cell)         __atomic_load_n(&(cell), __ATOMIC_ACQUIRE)
#define CLAIM(cell, from, to) __sync_bool_compare_and_swap(&(cell), from, to)

#endif
