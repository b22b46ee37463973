/* What has been recorded: a tally for each pair of lock and call site. Nothing here blocks. */
#ifndef SPK_REPORT_REGISTRY_H
#define SPK_REPORT_REGISTRY_H

#include "symbols.h"
#include "tally.h"

#include <stddef.h>

#define NAME_SIZE 64

enum lock_state {
    LOCK_LIVE,
    LOCK_DESTROYED, /* merged by call site */
    LOCK_UNTRACKED  /* merged by call site, for want of room */
};

/* A copy of one entry. One that only carries a lock's name has no waits. */
struct reading {
    enum lock_state state;
    struct place lock; /* at address 0 if it stands for several addresses */
    struct place site;
    uint64_t locks;       /* how many it stands for, or 0 if unknown */
    uint64_t destruction; /* the same in all readings of one destroyed lock */
    char name[NAME_SIZE];
    struct figures figures;
};

/* What there was no room for at all. */
struct dropped {
    struct figures figures;
    uint64_t names;
};

/* Returns false for want of memory. */
bool spk_registry_start(void);

/* As in struct report_interface. */
struct tally *spk_registry_tally_for(const volatile void *lock, const void *call_site);
void spk_registry_lock_gone(const volatile void *lock);
int spk_registry_name(const volatile void *lock, const char *name);

/* How many readings there could be just now. */
size_t spk_registry_size(void);

/* Copies the first `size` entries into zeroed memory, and returns how many were in use. */
size_t spk_registry_read(struct reading *readings, size_t size, struct dropped *dropped);

/* For a forked child: keeps the names and forgets the waits. */
void spk_registry_forget_waits(void);

#endif
