#include "text.h"

#include "arithmetic.h"

#include <string.h>

struct text spk_text_in(char *buffer, size_t size)
{
    const struct text text = {buffer, size, 0};
    if (size > 0)
        buffer[0] = '\0';
    return text;
}

static void add_byte(struct text *text, char byte)
{
    if (++text->length < text->size) {
        text->bytes[text->length - 1] = byte;
        text->bytes[text->length] = '\0';
    }
}

static void add_string(struct text *text, const char *string, size_t most)
{
    for (size_t i = 0; i < most && string[i]; i++)
        add_byte(text, string[i]);
}

static void add_number(struct text *text, uint64_t number, unsigned base)
{
    uint64_t place = 1;
    while (number / place >= base)
        place *= base;
    for (; place > 0; place /= base)
        add_byte(text, "0123456789abcdef"[number / place % base]);
}

void spk_text_add_list(struct text *text, const char *format, va_list arguments)
{
    for (const char *at = format; *at; at++) {
        if (*at != '%' || *++at == '%') {
            add_byte(text, *at);
        } else if (*at == 's') {
            add_string(text, va_arg(arguments, const char *), SIZE_MAX);
        } else if (strncmp(at, ".*s", 3) == 0) {
            const int most = va_arg(arguments, int);
            add_string(text, va_arg(arguments, const char *), (size_t)most);
            at += 2;
        } else if (*at == 'd') {
            const int64_t number = va_arg(arguments, int);
            add_string(text, "-", number < 0);
            add_number(text, (uint64_t)(number < 0 ? -number : number), 10);
        } else if (*at == 'u') {
            add_number(text, va_arg(arguments, unsigned), 10);
        } else if (strncmp(at, "llu", 3) == 0 || strncmp(at, "llx", 3) == 0) {
            at += 2;
            add_number(text, va_arg(arguments, unsigned long long), *at == 'x' ? 16 : 10);
        } else if (*at == 'p') {
            add_string(text, "0x", 2);
            add_number(text, (uintptr_t)va_arg(arguments, void *), 16);
        } else {
            return; /* the remaining arguments can no longer be found */
        }
    }
}

void spk_text_add(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    spk_text_add_list(text, format, arguments);
    va_end(arguments);
}

void spk_text_add_time(struct text *text, uint64_t nanoseconds)
{
    static const char *const symbols[] = {"ns", "us", "ms", "s"};
    size_t symbol = 0;
    uint64_t unit = 1;

    if (nanoseconds == 0 || nanoseconds == NEVER) {
        add_string(text, nanoseconds ? "never" : "0", SIZE_MAX);
        return;
    }
    for (; unit < SECOND && nanoseconds / unit >= 1000; unit *= 1000)
        symbol++;
    add_number(text, nanoseconds / unit, 10);
    if (nanoseconds % unit)
        add_byte(text, '.');
    for (uint64_t rest = nanoseconds % unit; rest > 0; rest %= unit) {
        unit /= 10;
        add_number(text, rest / unit, 10);
    }
    add_string(text, symbols[symbol], SIZE_MAX);
}
