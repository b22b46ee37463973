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

uint32_t spk_next_character(const char **text)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*text)++;

    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xC0 || bytes[0] >= 0xF8)
        return NOT_UTF8;

    const unsigned following = 1U + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    uint32_t character = bytes[0] & (0x3FU >> following);
    for (unsigned i = 1; i <= following; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return NOT_UTF8;
        character = character << 6 | (bytes[i] & 0x3FU);
    }
    if (character < least[following] || character > 0x10FFFF ||
        (character >= 0xD800 && character <= 0xDFFF))
        return NOT_UTF8;
    *text += following;
    return character;
}

bool spk_is_control(uint32_t character)
{
    return character < ' ' || (character >= 0x7F && character < 0xA0) ||
           (character >= 0x200B && character <= 0x200F) ||
           (character >= 0x2028 && character <= 0x202E) ||
           (character >= 0x2066 && character <= 0x2069);
}
