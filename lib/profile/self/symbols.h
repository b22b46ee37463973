/* Names places from the modules' files, which unlike dladdr() know static functions too. */
#ifndef SPK_PROFILE_SYMBOLS_H
#define SPK_PROFILE_SYMBOLS_H

#include "profile/format/arena.h"
#include "profile/format/recording.h"

struct symbol {
    place_t place;
    uint64_t offset;  /* of the place in the symbol */
    const char *name; /* "" if unknown */
};

struct symbols {
    struct symbol *all; /* by place */
    size_t count;
    char (*names)[256];
};

/* Of every lock and call site in a checked copy. Returns false for want of memory. */
bool spk_symbols_read(struct symbols *symbols, const struct recording *recording,
                      struct arena *arena);

struct symbol spk_symbol_at(const struct symbols *symbols, place_t place);

#endif
