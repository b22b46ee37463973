#include "names.h"

#include "../common.h"
#include "fields.h"
#include "profile/format/cells.h"

#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <wchar.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares another */
#include <libiberty/demangle.h>

bool is_mangled(const char *symbol)
{
    return starts_with(symbol, "_Z") || starts_with(symbol, "_R");
}

char *demangled(const char *symbol)
{
    char *name =
        is_mangled(symbol) ? cplus_demangle(symbol, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI) : NULL;

    return name ? name : formatted("%s", symbol);
}

/* The user's locale need not be UTF-8, which all our text is. */
int columns_of(uint32_t character)
{
    static locale_t unicode;

    if (!unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    const locale_t before = uselocale(unicode);
    const int columns = wcwidth((wchar_t)character);
    (void)uselocale(before);
    return columns < 0 ? !spk_is_control(character) : columns;
}

int width_of(const char *text)
{
    int width = 0;

    while (*text)
        width += columns_of(spk_next_character(&text));
    return width;
}

char *cleaned(const char *text)
{
    char *clean = allocate(strlen(text) + 1, 1);

    for (char *end = clean; *text;) {
        const char *start = text;
        const uint32_t character = spk_next_character(&text);
        if (character >= NOT_UTF8 && character <= 0xFFFF) /* XML forbids the last two */
            *end++ = '?';
        else if (!spk_is_control(character))
            end = mempcpy(end, start, (size_t)(text - start));
    }
    return clean;
}

/* Frees the text. */
static char *cleaned_in_place_of(char *text)
{
    char *clean = cleaned(text);
    free(text);
    return clean;
}

static void cut_parameters(char *name)
{
    char *at = strrchr(name, ')');

    /* They are followed by qualifiers at most, unlike those in "(anonymous namespace)::f". */
    if (!at || strpbrk(at, ":}>") || strcmp(name, "operator()") == 0)
        return;
    for (int depth = 0; at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0) {
            *at = '\0';
            return;
        }
    }
}

static char *module_and_offset(const json_t *object)
{
    if (!*text_in(object, "module"))
        return cleaned(text_in(object, "address"));
    return cleaned_in_place_of(
        formatted("%s+%s", spk_base_name(text_in(object, "module")), text_in(object, "offset")));
}

char *function_name(const json_t *frame)
{
    if (!*text_in(frame, "function"))
        return module_and_offset(frame);

    char *name = demangled(text_in(frame, "function"));
    cut_parameters(name);
    return cleaned_in_place_of(name);
}

char *source_position(const json_t *frame)
{
    if (*text_in(frame, "file"))
        return cleaned_in_place_of(formatted("%s:%" PRIu64, spk_base_name(text_in(frame, "file")),
                                             number_in(frame, "line")));
    return *text_in(frame, "function") ? module_and_offset(frame) : cleaned("");
}

char *lock_name(const json_t *lock)
{
    if (*text_in(lock, "name"))
        return cleaned(text_in(lock, "name"));
    if (!*text_in(lock, "symbol"))
        return *text_in(lock, "module") || *text_in(lock, "address") ? module_and_offset(lock)
                                                                     : cleaned("(several locks)");

    char *symbol = cleaned_in_place_of(demangled(text_in(lock, "symbol")));
    if (!number_in(lock, "symbol_offset"))
        return symbol;
    char *name = formatted("%s+0x%" PRIx64, symbol, number_in(lock, "symbol_offset"));
    free(symbol);
    return name;
}
