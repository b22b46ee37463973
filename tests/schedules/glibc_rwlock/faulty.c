/* The preloaded reader-writer lock with one fault planted. */
#define FAULTS(ROW)                                                                                \
    ROW(unchecked_entry)                                                                           \
    ROW(unannounced_sleeper)                                                                       \
    ROW(unswept_slot)

#include "faults.h"

#include "target.c" /* NOLINT(bugprone-suspicious-include): it includes planted.h */
