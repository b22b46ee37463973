/*
 * Points some of glibc's symbols at this library's functions of the same names, in this process's
 * copy of glibc's symbol table. Whatever is bound afterwards then gets those, even a plugin that is
 * loaded with RTLD_DEEPBIND, or a dlsym() on libc's handle. The last two functions call libc.
 * The rest work while the loader is still relocating.
 */
#ifndef SPK_GLIBC_REDIRECT_H
#define SPK_GLIBC_REDIRECT_H

#include "symbols.h"

#define MOST_REDIRECTED 32 /* symbols of one redirection, counting each version */

struct redirection {
    const char *const *names; /* ends with NULL */
    const char *ally;         /* the soname of a library that may wrap them too, after this one */
    size_t count;
    struct redirected {
        const struct link_map *object;
        ElfW(Sym) * symbol;
        ElfW(Sym) original;
    } symbols[MOST_REDIRECTED];
};

/* Whether every call of these names comes to this library, and goes from there to glibc. */
INTERNAL bool spk_is_only_wrapper(const struct redirection *redirection);

/* For the only wrapper. Returns why some code might still reach glibc directly, or NULL. */
INTERNAL const char *spk_redirect(struct redirection *redirection);

INTERNAL void spk_undo_redirection(struct redirection *redirection);

/*
 * Has the loader call `notice` whenever dlmopen() brings another libc. That is while it relocates
 * that libc, so nothing has been bound to it, or has run. Returns why it cannot, or NULL.
 */
INTERNAL const char *spk_watch_for_libcs(struct redirection *redirection, void (*notice)(void));

INTERNAL bool spk_can_redirect_other_libcs(void);

/* For `notice`. */
INTERNAL void spk_redirect_other_libcs(const char *const *names);

#endif
