#include "cells.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct cell spk_time_cell(uint64_t nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    struct cell cell;
    size_t unit = 0;
    uint64_t whole = nanoseconds;
    unsigned thousandths = 0;

    for (; whole >= 1000 && unit < 3; unit++, whole /= 1000)
        thousandths = (unsigned)(whole % 1000);
    if (whole >= 1000000)
        (void)snprintf(cell.text, sizeof cell.text, "%" PRIu64 "d", whole / 86400);
    else if (unit == 0 || whole >= 100)
        (void)snprintf(cell.text, sizeof cell.text, "%u%s", (unsigned)whole, units[unit]);
    else
        (void)snprintf(cell.text, sizeof cell.text, "%u.%0*u%s", (unsigned)whole,
                       whole < 10 ? 2 : 1, thousandths / (whole < 10 ? 10 : 100), units[unit]);
    return cell;
}

struct cell spk_count_cell(uint64_t count)
{
    struct cell cell;
    int multiple = 0;

    for (; count >= (multiple ? 100000000U : 1000000000U); multiple++)
        count /= 1000;
    (void)snprintf(cell.text, sizeof cell.text, "%" PRIu64 "%.*s", count, multiple > 0,
                   &" kMGT"[multiple]);
    return cell;
}

const char *spk_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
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
