/* Reads one module's symbols and debug information, its separate debug file included, by libdw. */
#ifndef SPK_COMMAND_DEBUG_INFO_H
#define SPK_COMMAND_DEBUG_INFO_H

#include "profile/format/recording.h"

#include <elfutils/libdwfl.h>

#define MOST_INLINED 32
#define MOST_SCOPES  128

/* Any text may be NULL, and lasts as long as the command. Names may be mangled. */
struct source_frame {
    const char *function;
    const char *file;
    int line;
};

/* What is known of one call. */
struct call {
    struct source_frame frames[MOST_INLINED]; /* innermost first; all but the last are inlined */
    size_t depth;                             /* at least 1 */
    const char *caller;                       /* the last frame's name in the source */
    const char *callee;                       /* likewise, if the call is direct */
    struct source_frame callee_frame;
    Dwarf_Die function; /* if the caller is known */
};

/* NULL unless the file is still the one that was loaded. */
Dwfl_Module *open_module(const struct module_record *record);

/* `module` may be NULL in both. */
struct call describe_call(Dwfl_Module *module, uint64_t offset);
const char *symbol_at(Dwfl_Module *module, uint64_t offset, uint64_t *offset_in_symbol);

/* Only optimised code has a record of its calls. */
bool calls_directly(Dwarf_Die function, const char *name);

/* The source file's entry for some code, or NULL. */
Dwarf_Die *find_unit(Dwfl_Module *module, uint64_t offset, Dwarf_Addr *bias);

/* A walk through everything below one entry. */
struct walk {
    Dwarf_Die path[MOST_SCOPES];
    size_t depth;
};

/* Each returns NULL at the end. */
Dwarf_Die *begin_walk(struct walk *walk, Dwarf_Die *root);
Dwarf_Die *walk_on(struct walk *walk, bool descends);

#endif
