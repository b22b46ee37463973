/* Saves a report so that readers see the old file or the new, and never a part. */
#ifndef SPK_PROFILE_SAVE_H
#define SPK_PROFILE_SAVE_H

#include "output.h"

#include <limits.h>
#include <stdbool.h>

struct save_place {
    int stream;    /* a device, a pipe or a log, which is written in place; or else -1 */
    int directory; /* held open, so that nobody can lead the path elsewhere */
    char name[PATH_MAX];
};

typedef void report_writer(struct output *output, const void *report);

/* These return 0 or an error number. One thread at a time. */

/* Finds out whether a report could be saved there. Changes no file. */
int spk_save_open(struct save_place *place, const char *path);

/* On failure the earlier file stays. */
int spk_save(const struct save_place *place, report_writer *write, const void *report);

void spk_save_close(const struct save_place *place);

#endif
