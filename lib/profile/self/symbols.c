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

static struct image map_file(const char *path)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct image image = {NULL, 0};
    struct stat status;

    if (fd < 0)
        return image;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size >= FINGERPRINT_BYTES) {
        const void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
        if (bytes != MAP_FAILED)
            image = (struct image){bytes, (size_t)status.st_size};
    }
    (void)close(fd);
    return image;
}

static int by_place(const void *first, const void *second)
{
    return order(((const struct symbol *)first)->place, ((const struct symbol *)second)->place);
}

/* The first that is not before the place. */
static size_t find(const struct symbols *symbols, place_t place)
{
    size_t first = 0;

    for (size_t end = symbols->count; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (symbols->all[middle].place < place)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

struct symbol spk_symbol_at(const struct symbols *symbols, place_t place)
{
    const struct symbol *found = &symbols->all[find(symbols, place)];
    return place && found->place == place ? *found : (struct symbol){place, 0, ""};
}

/* Gives a symbol's name to the places that it covers. */
static void apply(const ElfW(Sym) * symbol, const char *name, size_t most, struct symbols *symbols,
                  uint32_t module)
{
    const place_t start = place_of(module, symbol->st_value);

    for (size_t i = find(symbols, start);
         i < symbols->count && symbols->all[i].place - start < symbol->st_size; i++) {
        struct text text = spk_text_in(symbols->names[i], sizeof *symbols->names);

        spk_text_add(&text, "%.*s", (int)min_u64(most, sizeof *symbols->names), name);
        symbols->all[i].name = symbols->names[i];
        symbols->all[i].offset = symbols->all[i].place - start;
    }
}

static void apply_table(struct image image, const ElfW(Shdr) * table, const ElfW(Shdr) * strings,
                        struct symbols *places, uint32_t module)
{
    const ElfW(Sym) *symbols = part_of(image, table->sh_offset, table->sh_size, sizeof(long));
    const char *names = part_of(image, strings->sh_offset, strings->sh_size, 1);

    for (size_t i = 0; symbols && names && i < table->sh_size / sizeof *symbols; i++) {
        const ElfW(Sym) *symbol = &symbols[i];
        const unsigned type = ELF32_ST_TYPE(symbol->st_info);
        if ((type == STT_FUNC || type == STT_OBJECT) && symbol->st_shndx != SHN_UNDEF &&
            symbol->st_name < strings->sh_size)
            apply(symbol, names + symbol->st_name, strings->sh_size - symbol->st_name, places,
                  module);
    }
}

static void apply_image(struct image image, struct symbols *places, uint32_t module)
{
    const ElfW(Ehdr) *header = (const void *)image.bytes;
    const ElfW(Shdr) *sections =
        part_of(image, header->e_shoff, header->e_shnum * sizeof *sections, sizeof(long));

    for (size_t i = 0; sections && i < header->e_shnum; i++) {
        const ElfW(Shdr) *section = &sections[i];
        if ((section->sh_type == SHT_SYMTAB || section->sh_type == SHT_DYNSYM) &&
            section->sh_link < header->e_shnum)
            apply_table(image, section, &sections[section->sh_link], places, module);
    }
}

static void read_module(struct symbols *symbols, const struct recording *recording, uint32_t module)
{
    const struct module_record *file = &recording->modules[module];
    const struct image image = map_file(file->path);

    if (!image.bytes)
        return;
    /* An upgrade may have replaced the file, and no name is better than a wrong one. */
    if (file->fingerprint == fingerprint_of(image.bytes))
        apply_image(image, symbols, module);
    (void)munmap((void *)image.bytes, image.size);
}

static void add(struct symbols *symbols, place_t place)
{
    if (module_at(place))
        symbols->all[symbols->count++] = (struct symbol){place, 0, ""};
}

bool spk_symbols_read(struct symbols *symbols, const struct recording *recording,
                      struct arena *arena)
{
    const size_t most = (size_t)recording->head.locks + recording->head.sites + WAIT_RECORDS;

    *symbols = (struct symbols){arena_take(arena, most, sizeof *symbols->all), 0, NULL};
    if (!(symbols->names = arena_take(arena, most, sizeof *symbols->names)))
        return false;
    for (uint32_t i = 1; i <= recording->head.locks; i++)
        add(symbols, recording->locks[i].place);
    for (uint32_t i = 1; i <= recording->head.sites; i++)
        add(symbols, recording->sites[i].place);
    for (size_t i = 0; i < WAIT_RECORDS; i++)
        add(symbols, recording->waits[i].frames[0]);
    sort(symbols->all, symbols->count, sizeof *symbols->all, by_place);

    for (size_t i = 0; i < symbols->count; i++)
        if (i == 0 || module_at(symbols->all[i].place) != module_at(symbols->all[i - 1].place))
            read_module(symbols, recording, module_at(symbols->all[i].place));
    return true;
}
