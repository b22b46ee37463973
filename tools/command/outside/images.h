/* The programs and libraries that are loaded in a space, as a session of libdwfl. */
#ifndef SPK_COMMAND_IMAGES_H
#define SPK_COMMAND_IMAGES_H

#include "space.h"

#include <elfutils/libdwfl.h>

#define HEADER_BYTES 1024

struct image {
    const struct space *space;
    char *path; /* as the program knows it */
    uint64_t start;
    uint64_t end;
    uint64_t first_mapping_end;
    uint64_t bias; /* its addresses, less those that its file gives */
    unsigned char header[HEADER_BYTES];
    bool is_libc;
    bool lacks_file; /* it was needed, but has gone or changed */
    Dwfl_Module *module;
    struct symbol *symbols; /* NULL until symbols.h needs them */
    size_t symbol_count;
};

struct images {
    Dwfl *session;
    struct image **all;
    size_t count;
};

/* Adds those that are new. `images` begins zeroed. */
void find_images(struct images *images, const struct space *space);
void free_images(struct images *images);

/* Or NULL. */
struct image *image_at(const struct images *images, uint64_t address);

/* The image's own file, through any container and even if it is deleted. Or -1. */
int open_image_file(const struct image *image);

#endif
