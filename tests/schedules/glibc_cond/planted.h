/* The faults of faulty.c, between cond_slots.h and its user. */
#ifndef SCHEDULES_GLIBC_COND_PLANTED_H
#define SCHEDULES_GLIBC_COND_PLANTED_H

/* A signaller does not wait for a waiter that is on its way into glibc. */
static pthread_mutex_t *faulty_stop_spinning(struct place place, unsigned slot)
{
    pthread_mutex_t *gate = slot_stop_spinning(place, slot);

    if (gate && open_gate)
        arch_store(gate_of(place, slot), 0);
    return gate;
}

static uint32_t faulty_notify(struct place place, enum slot_state state)
{
    const uint32_t notified = slots_notify(place, hasty_broadcast ? SIGNALLED : state);
    return hasty_broadcast || (doubled_signal && state == SIGNALLED) ? 0 : notified;
}

#define slot_stop_spinning         faulty_stop_spinning
#define slots_notify               faulty_notify
#define crowd_await_glibc(place)   (unseen_crowd ? (void)0 : crowd_await_glibc(place))
#define slots_await_leaving(place) (hasty_destroy ? (void)0 : slots_await_leaving(place))

#endif
