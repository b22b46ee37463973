#include "paths.h"

#include "common.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Clear of the descriptors that shell scripts use by number. */
#define HIGH_DESCRIPTOR 60

static bool is_executable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

const char *find_program(const char *name)
{
    if (strchr(name, '/'))
        return is_executable(name) ? name : NULL;

    const char *entry = getenv("PATH");
    for (entry = entry ? entry : "/bin:/usr/bin";; entry++) {
        const int length = (int)strcspn(entry, ":");
        char *path = formatted("%.*s%s/%s", length, entry, length ? "" : ".", name);
        if (is_executable(path))
            return path;
        free(path);
        entry += length;
        if (!*entry)
            return NULL;
    }
}

const char *find_self(const char *invoked_as)
{
    const char *self = realpath("/proc/self/exe", NULL);
    if (!self && find_program(invoked_as))
        self = realpath(find_program(invoked_as), NULL);
    if (!self)
        fail("cannot find my own file, and so not my libraries");
    return self;
}

static const char *directory_of(const char *self, const char *name)
{
    static const char *const places[] = {LIBDIR_FROM_BINDIR, "../lib" /* in a build tree */};
    const int length = (int)(strrchr(self, '/') - self);

    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        const char *directory = realpath(formatted("%.*s/%s", length, self, places[i]), NULL);
        if (directory && access(formatted("%s/%s", directory, name), R_OK) == 0)
            return directory;
    }
    return NULL;
}

/* At the end, because what is there may need to be first, as a sanitizer's runtime does. */
static void add_to_list(const char *variable, const char *entry)
{
    const char *list = getenv(variable);
    if (!list || !*list)
        set_variable(variable, entry);
    else if (!strstr(formatted(":%s:", list), formatted(":%s:", entry)))
        set_variable(variable, formatted("%s:%s", list, entry));
}

/* A plain name for any directory. It lasts as long as the program leaves the descriptor open. */
static const char *alias_for(const char *directory)
{
    const int opened = open(directory, O_RDONLY | O_CLOEXEC);
    const int inherited = opened < 0 ? -1 : fcntl(opened, F_DUPFD, HIGH_DESCRIPTOR);
    const char *alias = formatted("/proc/self/fd/%d", inherited);

    if (inherited < 0 || access(alias, F_OK) != 0)
        fail("LD_PRELOAD cannot name %s; move spinpark to a path without ':', ';' or '$'",
             directory);
    return alias;
}

/* AddressSanitizer refuses to start behind a preload, lest that replace malloc. Ours do not. */
static void reassure_address_sanitizer(void)
{
    const char *options = getenv("ASAN_OPTIONS");
    if (!options || !strstr(options, "verify_asan_link_order"))
        add_to_list("ASAN_OPTIONS", "verify_asan_link_order=0");
}

void add_preload(const char *self, const char *name)
{
    const char *directory = directory_of(self, name);

    if (!directory)
        fail("cannot find %s in %.*s/%s", name, (int)(strrchr(self, '/') - self), self,
             LIBDIR_FROM_BINDIR);
    reassure_address_sanitizer();

    /* The loader has no quoting. LD_PRELOAD splits at ' ' and ':', and LD_LIBRARY_PATH at ':' and
     * ';'. Both expand '$'. */
    if (!strpbrk(directory, " :$")) {
        add_to_list("LD_PRELOAD", formatted("%s/%s", directory, name));
    } else if (!strpbrk(directory, ":;$")) {
        add_to_list("LD_LIBRARY_PATH", directory);
        add_to_list("LD_PRELOAD", name);
    } else {
        add_to_list("LD_PRELOAD", formatted("%s/%s", alias_for(directory), name));
    }
}
