/* Buffered writing to a descriptor, without stdio's locks, allocation or copies after a fork. */
#ifndef SPK_PROFILE_OUTPUT_H
#define SPK_PROFILE_OUTPUT_H

#include "base/text.h"
#include "snapshot.h"

struct output {
    int fd;
    int error; /* the first; nothing is written after it */
    size_t used;
    char bytes[8192];
};

/* As printf(), for up to 512 bytes. No floating point: that would follow the locale. */
void spk_put(struct output *output, const char *format, ...) PRINTF_LIKE(2, 3);

/* Returns 0, or the first error of any write. */
int spk_output_flush(struct output *output);

/* The two forms of a report. */
void spk_put_table(struct output *output, const struct snapshot *snapshot);
void spk_put_json(struct output *output, const struct snapshot *snapshot);

#endif
