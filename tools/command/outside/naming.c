#include "naming.h"

#include "../common.h"
#include "../recording/debug_info.h"
#include "../render/fields.h"
#include "../render/names.h"

#include <inttypes.h>
#include <stdlib.h>

/* A symbol of a shared library can end in its version, as in memcpy@@GLIBC_2.14. */
static json_t *new_name(const char *symbol)
{
    char *bare = formatted("%.*s", symbol ? (int)strcspn(symbol, "@") : 0, symbol ? symbol : "");
    char *name = demangled(bare);
    json_t *text = new_text(name);

    free(name);
    free(bare);
    return text;
}

static json_t *new_frames(const struct target *target, uint64_t address)
{
    const struct image *image = image_at(&target->images, address);
    const struct call call = describe_call(image ? image->module : NULL, address);
    json_t *frames = json_array();

    for (size_t i = 0; i < call.depth; i++) {
        const struct source_frame *source = &call.frames[i];
        const bool has_line = source->file && source->line > 0;
        json_t *frame = json_pack("{so so so so so}", "function", new_name(source->function),
                                  "file", new_text(has_line ? source->file : ""), "line",
                                  has_line ? json_integer(source->line) : json_null(), "module",
                                  new_text(image ? image->path : ""), "offset",
                                  new_address(image ? address - image->bias : 0));

        if (!image)
            json_object_set_new(frame, "address", new_address(address));
        if (i < call.depth - 1)
            json_object_set_new(frame, "inlined", json_true());
        json_array_append_new(frames, frame);
    }
    return frames;
}

json_t *name_frames(struct target *target, const uint64_t *addresses, size_t count)
{
    json_t *stack = json_array();

    for (size_t i = 0; i < count; i++) {
        char key[24];

        (void)snprintf(key, sizeof key, "%" PRIx64, addresses[i]);
        if (!json_object_get(target->frames, key))
            json_object_set_new(target->frames, key, new_frames(target, addresses[i]));
        json_array_extend(stack, json_object_get(target->frames, key));
    }
    return stack;
}

json_t *name_object(const struct target *target, uint64_t address)
{
    const struct image *image = image_at(&target->images, address);
    const struct mapping *mapping = mapping_at(&target->space, address);
    uint64_t within = 0;
    const char *symbol = image ? symbol_at(image->module, address, &within) : NULL;
    const char *path = image ? image->path : "";
    uint64_t offset = image ? address - image->bias : 0;

    if (!image && mapping && *mapping->path == '/' && !strstr(mapping->path, DELETED)) {
        path = mapping->path;
        offset = mapping->offset + (address - mapping->start);
    }
    return json_pack("{so so so so so}", "symbol", new_name(symbol), "symbol_offset",
                     new_number(within), "address", new_address(address), "module", new_text(path),
                     "offset", *path ? json_sprintf("0x%" PRIx64, offset) : json_null());
}
