#include "symbols.h"

#include "base/arithmetic.h"
#include "base/text.h"
#include "profile/format/sort.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A mapped file. The loader never reads its sections, so they may hold anything. */
struct image {
    const char *bytes;
    size_t size;
};

/* NULL unless the range is aligned and inside the file. */
static const void *part_of(struct image image, uint64_t offset, uint64_t size, size_t alignment)
{
    const bool fits = offset <= image.size && size <= image.size - offset;
    return fits && offset % alignment == 0 ? image.bytes + offset : NULL;
}

static struct image map_file(const struct module *module)
{
    const char *path = module->file.path;
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct image image = {NULL, 0};
    struct stat status;

    if (fd < 0)
        return image;
    if (fstat(fd, &status) == 0 && status.st_size >= FINGERPRINT_BYTES) {
        const void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
        if (bytes != MAP_FAILED)
            image = (struct image){bytes, (size_t)status.st_size};
    }
    (void)close(fd);
    return image;
}

/* Gives a symbol's name to those of the sorted places that it covers. */
static void apply(const ElfW(Sym) * symbol, const char *name, size_t most, void **places,
                  size_t count)
{
    size_t first = 0;
    for (size_t end = count; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (file_address(places[middle]) < symbol->st_value)
            first = middle + 1;
        else
            end = middle;
    }
    for (size_t i = first; i < count; i++) {
        struct place *place = places[i];
        const uintptr_t offset = file_address(place) - symbol->st_value;
        if (offset >= symbol->st_size)
            return;
        struct text text = spk_text_in(place->symbol, sizeof place->symbol);
        spk_text_add(&text, "%.*s", (int)min_u64(most, sizeof place->symbol), name);
        place->symbol_offset = offset;
    }
}

static void apply_table(struct image image, const ElfW(Shdr) * table, const ElfW(Shdr) * strings,
                        void **places, size_t count)
{
    const ElfW(Sym) *symbols = part_of(image, table->sh_offset, table->sh_size, sizeof(long));
    const char *names = part_of(image, strings->sh_offset, strings->sh_size, 1);

    for (size_t i = 0; symbols && names && i < table->sh_size / sizeof *symbols; i++) {
        const ElfW(Sym) *symbol = &symbols[i];
        const unsigned type = ELF32_ST_TYPE(symbol->st_info);
        if ((type == STT_FUNC || type == STT_OBJECT) && symbol->st_shndx != SHN_UNDEF &&
            symbol->st_name < strings->sh_size)
            apply(symbol, names + symbol->st_name, strings->sh_size - symbol->st_name, places,
                  count);
    }
}

static void apply_image(struct image image, void **places, size_t count)
{
    const ElfW(Ehdr) *header = (const void *)image.bytes;
    const ElfW(Shdr) *sections =
        part_of(image, header->e_shoff, header->e_shnum * sizeof *sections, sizeof(long));

    for (size_t i = 0; sections && i < header->e_shnum; i++) {
        const ElfW(Shdr) *section = &sections[i];
        if ((section->sh_type == SHT_SYMTAB || section->sh_type == SHT_DYNSYM) &&
            section->sh_link < header->e_shnum)
            apply_table(image, section, &sections[section->sh_link], places, count);
    }
}

static void resolve_in(const struct module *module, void **places, size_t count)
{
    const struct image image = map_file(module);
    if (!image.bytes)
        return;
    /* An upgrade may have replaced the file, and no name is better than a wrong one. */
    if (!module->file.fingerprint || module->file.fingerprint == fingerprint_of(image.bytes))
        apply_image(image, places, count);
    (void)munmap((void *)image.bytes, image.size);
}

static const struct module *module_of(const void *place)
{
    return ((const struct place *)place)->module;
}

static bool by_module_and_address(const void *first, const void *second)
{
    const struct place *a = first;
    const struct place *b = second;
    if (a->module != b->module)
        return (uintptr_t)a->module < (uintptr_t)b->module;
    return a->address < b->address;
}

void spk_symbols_resolve(void **places, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct place *place = places[i];
        if (!place->address)
            place->module = NULL;
        else if (!place->module)
            place->module = spk_module_find(place->address);
    }
    sort(places, count, by_module_and_address);

    for (size_t first = 0, end = 0; first < count; first = end) {
        const struct module *module = module_of(places[first]);
        while (end < count && module_of(places[end]) == module)
            end++;
        if (module)
            resolve_in(module, places + first, end - first);
    }
}
