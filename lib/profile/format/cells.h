/* Numbers and foreign text as the tables show them, in the process and in the command. */
#ifndef SPK_PROFILE_CELLS_H
#define SPK_PROFILE_CELLS_H

#include <stdbool.h>
#include <stdint.h>

struct cell {
    char text[24];
};

/* Three significant digits, rounded down. */
struct cell spk_time_cell(uint64_t nanoseconds);

/* Exact up to nine digits. */
struct cell spk_count_cell(uint64_t count);

#define NOT_UTF8 0xFFFDU

/* Decodes one character of UTF-8 and moves past it. A byte that starts none is NOT_UTF8. */
uint32_t spk_next_character(const char **text);

/* Whether a terminal would act on the character, or reorder text by it, instead of showing it. */
bool spk_is_control(uint32_t character);

const char *spk_base_name(const char *path);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
