/*
 * The lock word as the algorithm sees it. Each header in word/ defines `word_t`, includes this
 * file, and implements it in one encoding.
 */
#ifndef SPK_WORD_H
#define SPK_WORD_H

#include "arch.h"
#include "base/compiler.h"
#include "os/os.h"

/*
 * Marks: notes that waiters leave on a held lock. Every release wipes them. Only SLEEPERS bears on
 * correctness, and only by its absence; any mark may be stale at the cost of a little time.
 */
enum {
    FLAG_PARKED = 1 << 0,    /* the release must wake one sleeper... */
    FLAG_FRONT = 1 << 1,     /* ...preferring one that was woken before and lost the race */
    FLAG_HANDOFF = 1 << 2,   /* the release must keep the lock for an overdue waiter */
    FLAG_OUTLASTED = 1 << 3, /* this hold has outlasted a spin, so another would be wasted */
    ALL_FLAGS = (1 << 4) - 1
};

enum {
    WORD_HELD = 1 << 4,
    WORD_HANDOFF_PENDING = 1 << 5, /* not held, but newcomers must leave it to an overdue waiter */
    WORD_SEALED = 1 << 6           /* held and cannot be marked, so waiters must poll */
};

/* One reading of the word. */
struct word_snapshot {
    uint32_t bits;  /* in the encoding's own terms; what a sleeper expects its queue's word to be */
    unsigned state; /* marks and WORD_ flags */
};

#ifndef SPINPARK_READ_FIRST
#define SPINPARK_READ_FIRST ARCH_READS_FIRST
#endif

static inline struct word_snapshot word_read(const word_t *word);

/* The first attempt: one atomic, which fails on a held lock, and on one whose word says kept. */
static inline bool word_take_free(word_t *word);

/* Each of these three fails, and does nothing, if it would change a word that is no longer as seen.
 */
static inline bool word_take(word_t *word, struct word_snapshot seen, unsigned marks);
static inline bool word_mark(word_t *word, struct word_snapshot *seen, unsigned marks);
static inline bool word_unmark(word_t *word, struct word_snapshot seen);

/* Whether this word is ever released by a plain store, which can wipe a mark unseen (watch.h). */
static inline bool word_allows_plain_release(struct word_snapshot seen);

/* The cheapest release, a plain store where that is allowed. Fails at least on a marked word. */
static inline bool word_release_unmarked(word_t *word);

/* Releases without missing a sleeper's mark. Returns the marks that it wiped. */
static inline unsigned word_release(word_t *word, struct word_snapshot seen);

static inline struct os_queue word_queue(word_t *word, struct word_snapshot seen);

/* Where other processes can see the count of spinners (seats.h), or NULL if there is no room. */
static inline volatile uint32_t *word_seats(word_t *word, struct word_snapshot seen);

#endif
