/* The preloaded condition with one fault planted. */
#define FAULTS(ROW)                                                                                \
    ROW(open_gate)                                                                                 \
    ROW(unseen_crowd)                                                                              \
    ROW(hasty_broadcast)                                                                           \
    ROW(doubled_signal)                                                                            \
    ROW(hasty_destroy)

#include "faults.h"

#include "target.c" /* NOLINT(bugprone-suspicious-include): it includes planted.h */
