/* The one place where the command reads memory that the program can write. */
#ifndef SPK_COMMAND_COPY_H
#define SPK_COMMAND_COPY_H

#include "profile/format/recording.h"

struct recording *new_recording(void);
void free_recording(struct recording *copy);

/*
 * A private copy in which every count and index is in range and every string ends.
 * A site or sample belongs to a lock that is in use, or to lock 0.
 */
struct recording *copy_recording(const struct recording *shared);

/* Leaves in a copy only the waiting that an earlier copy lacks. */
void subtract_recording(struct recording *later, const struct recording *earlier);

#endif
