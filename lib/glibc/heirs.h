/* The programs that a confined process executes inherit its filter, and are not told of it. */
#ifndef SPK_GLIBC_HEIRS_H
#define SPK_GLIBC_HEIRS_H

#include "base/compiler.h"

/* Takes all of spinpark's libraries out of LD_PRELOAD. */
INTERNAL void spk_leave_ld_preload(void);

#endif
