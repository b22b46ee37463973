#include "output.h"

#include "base/arithmetic.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define LONGEST_PIECE 512

int spk_output_flush(struct output *output)
{
    for (size_t done = 0; done < output->used && !output->error;) {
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
