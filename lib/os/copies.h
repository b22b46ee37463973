/*
 * A process may hold several copies of the library: one linked into the program, say, and another
 * that a plugin loads. They export nothing to each other, and yet must agree on a few things.
 */
#ifndef SPK_COPIES_H
#define SPK_COPIES_H

#include "base/compiler.h"

#include <stdbool.h>

struct common;

/* Each copy has this pointer, which begins at data of its own. */
extern INTERNAL struct common *volatile spk_common;

typedef void copy_visitor(struct common *volatile *its_common);

/*
 * Visits every copy, this one included. Returns whether this one is sure to stay loaded. Where
 * copies cannot be found, it visits none and returns false. It may wait for the dynamic linker.
 */
bool spk_os_visit_copies(copy_visitor *visit);

#endif
