/* Builds text in a caller's buffer: no allocation, no locale, no lock, and errno is left alone. */
#ifndef SPK_TEXT_H
#define SPK_TEXT_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __GNUC__
#define PRINTF_LIKE(format_at, arguments_at)                                                       \
    __attribute__((format(printf, format_at, arguments_at)))
#else
#define PRINTF_LIKE(format_at, arguments_at)
#endif

/* Always terminated. What does not fit is counted in `length` and otherwise dropped. */
struct text {
    char *bytes;
    size_t size;
    size_t length;
};

struct text spk_text_in(char *buffer, size_t size);

/* Knows %s, %.*s, %d, %u, %llu, %llx, %p and %%, without flags or widths. */
void spk_text_add(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void spk_text_add_list(struct text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* Exactly, in the largest unit up to seconds that it fills: "0", "1.5ms", "90s" or "never". */
void spk_text_add_time(struct text *text, uint64_t nanoseconds);

#endif
