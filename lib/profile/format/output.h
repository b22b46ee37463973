/* Buffered writing that can do without stdio's locks, allocation and copies after a fork. */
#ifndef SPK_PROFILE_OUTPUT_H
#define SPK_PROFILE_OUTPUT_H

#include "base/text.h"

#include <stdio.h>

struct output {
    int fd;
    FILE *stream; /* or NULL; it takes the descriptor's place */
    int error;    /* the first; nothing is written after it */
    size_t used;
    char bytes[8192];
};

/* As printf(), for up to 512 bytes. No floating point: that would follow the locale. */
void spk_put(struct output *output, const char *format, ...) PRINTF_LIKE(2, 3);

void spk_put_bytes(struct output *output, const char *bytes, size_t length);

/* Foreign text of any length, without what a terminal would act on. */
void spk_put_text(struct output *output, const char *text);

/* Returns 0, or the first error of any write. */
int spk_output_flush(struct output *output);

#endif
