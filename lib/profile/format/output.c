#include "output.h"

#include "base/arithmetic.h"
#include "cells.h"

#include <errno.h>
#include <unistd.h>

#define LONGEST_PIECE 512

int spk_output_flush(struct output *output)
{
    if (output->stream && fwrite(output->bytes, 1, output->used, output->stream) != output->used)
        output->error = EIO;
    for (size_t done = 0; done < output->used && !output->error && !output->stream;) {
        const ssize_t written = write(output->fd, output->bytes + done, output->used - done);
        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EINTR)
            output->error = written == 0 ? EIO : errno;
    }
    output->used = 0;
    return output->error;
}

void spk_put(struct output *output, const char *format, ...)
{
    va_list arguments;

    if (sizeof output->bytes - output->used <= LONGEST_PIECE)
        (void)spk_output_flush(output);
    va_start(arguments, format);
    const int length =
        vsnprintf(output->bytes + output->used, LONGEST_PIECE + 1, format, arguments);
    va_end(arguments);
    if (length > 0)
        output->used += (size_t)min_u64((uint64_t)length, LONGEST_PIECE);
}

void spk_put_bytes(struct output *output, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (output->used == sizeof output->bytes)
            (void)spk_output_flush(output);
        output->bytes[output->used++] = bytes[i];
    }
}

void spk_put_text(struct output *output, const char *text)
{
    while (*text) {
        const char *start = text;
        const uint32_t character = spk_next_character(&text);

        if (character == NOT_UTF8)
            spk_put_bytes(output, "?", 1);
        else if (!spk_is_control(character))
            spk_put_bytes(output, start, (size_t)(text - start));
    }
}
