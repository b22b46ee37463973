/* Finds an image's symbol by address. libdw would search the whole table each time. */
#ifndef SPK_COMMAND_SYMBOLS_H
#define SPK_COMMAND_SYMBOLS_H

#include "images.h"

struct symbol {
    uint64_t start;
    uint64_t end;
    const char *name; /* "" if there is none */
};

/* `image` may be NULL. Of several names for one thing, it gives any. */
struct symbol find_symbol(struct image *image, uint64_t address);

#endif
