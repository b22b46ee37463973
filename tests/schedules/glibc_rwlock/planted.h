/* The faults of faulty.c, between rwlock_readers.h and its user. */
#ifndef SCHEDULES_GLIBC_RWLOCK_PLANTED_H
#define SCHEDULES_GLIBC_RWLOCK_PLANTED_H

static void faulty_open(pthread_rwlock_t *lock)
{
    if (unswept_slot)
        (void)arch_cas(state_of(lock), 0, TABLE_SWEPT);
    table_open(lock);
}

#define table_open              faulty_open
#define table_enter(lock)       (unchecked_entry ? slot_enter(own_row(), lock) : table_enter(lock))
#define table_keep_closed(lock) (unannounced_sleeper ? table_close(lock) : table_keep_closed(lock))
#define table_let_open(lock)    (unannounced_sleeper ? (void)0 : table_let_open(lock))

#endif
