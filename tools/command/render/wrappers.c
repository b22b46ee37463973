#include "wrappers.h"

#include "../common.h"
#include "fields.h"
#include "names.h"
#include "profile/format/cells.h"

#include <ctype.h>
#include <stdlib.h>

/* Lists of words, each between blanks. */
#define LOCK_CALLS " lock unlock trylock rdlock wrlock rdunlock wrunlock guard locker "
#define LOCK_NOUNS " lock unlock mutex mtx spin spinlock rwlock latch cond condvar "
#define LOCK_VERBS                                                                                 \
    " acquire release enter exit leave wait shared exclusive read write init create "              \
    "new mutex timed "

/* A function such as hold_lock() or work_under_lock() does something while it has the lock. */
#define WORKING_WORDS " hold holds holding held hog with under inside in "

#define LONGEST_WORD 15

/* The qualified name alone, without template arguments or a return type. To be freed. */
static char *bare_name(const json_t *frame)
{
    char *name = function_name(frame);
    char *end = name;
    int depth = 0;

    for (const char *at = name; *at; at++) {
        depth += *at == '<' || *at == '(';
        if (depth == 0 && *at == ' ')
            end = name;
        else if (depth == 0)
            *end++ = *at;
        depth -= depth > 0 && (*at == '>' || *at == ')');
    }
    *end = '\0';
    return name;
}

bool is_library_frame(const json_t *frame)
{
    static const char *const prefixes[] = {"std::",    "__gthread_", "__glibcxx_", "__libcpp_",
                                           "pthread_", "spinpark_",  "spinpark::"};
    char *name = bare_name(frame);
    bool found = starts_with(spk_base_name(text_in(frame, "module")), "libspinpark") ||
                 strstr(text_in(frame, "file"), "/include/c++/");

    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        found |= starts_with(name, prefixes[i]);
    free(name);
    return found;
}

/* Moves past one word of snake_case or CamelCase, and gives it in lower case between blanks. */
static bool next_word(const char **text, char word[LONGEST_WORD + 3])
{
    const unsigned char *at = (const unsigned char *)*text;
    size_t length = 0;

    while (*at && !isalpha(*at))
        at++;
    word[0] = ' ';
    for (bool ends = false; isalpha(*at) && !ends; at++) {
        if (length < LONGEST_WORD)
            word[++length] = (char)tolower(*at);
        ends = isupper(at[1]) && (islower(at[0]) || islower(at[2]));
    }
    memcpy(&word[length + 1], " ", 2);
    *text = (const char *)at;
    return length > 0;
}

bool is_lock_wrapper(const json_t *frame)
{
    char word[LONGEST_WORD + 3];
    bool names_a_lock = false;
    bool does_work = false;
    bool ends_as_wrapper = false;

    if (!*text_in(frame, "function"))
        return is_library_frame(frame);

    char *name = bare_name(frame);
    name[strcspn(name, ".")] = '\0'; /* the compiler's copies, such as db_lock.part.0 */
    for (const char *rest = name; next_word(&rest, word);) {
        ends_as_wrapper = strstr(LOCK_CALLS, word) || (names_a_lock && strstr(LOCK_VERBS, word));
        names_a_lock |= strstr(LOCK_NOUNS, word) != NULL;
        does_work |= strstr(WORKING_WORDS, word) != NULL;
    }
    free(name);
    return (ends_as_wrapper && !does_work) || is_library_frame(frame);
}
