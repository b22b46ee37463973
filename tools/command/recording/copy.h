/* The command's own copies of a recording. */
#ifndef SPK_COMMAND_COPY_H
#define SPK_COMMAND_COPY_H

#include "profile/format/recording.h"

struct recording *new_recording(void);
void free_recording(struct recording *copy);

/* A checked copy, as profile/format/copy.h describes it. */
struct recording *copy_recording(const struct recording *shared);

/* Leaves in a copy only the waiting that an earlier copy lacks. */
void subtract_recording(struct recording *later, const struct recording *earlier);

#endif
