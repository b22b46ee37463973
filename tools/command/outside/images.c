#include "images.h"

#include "../common.h"
#include "base/arithmetic.h"
#include "machine.h"

#include <gnu/lib-names.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGEST_COPY (1U << 30)
#define MOST_IMAGES  8192

/* ---- Headers ---- */

/* Returns false after the last of them. */
static bool program_header(const struct image *image, size_t index, Elf64_Phdr *header)
{
    Elf64_Ehdr file;

    memcpy(&file, image->header, sizeof file);
    if (memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 || file.e_machine != OWN_MACHINE ||
        index >= file.e_phnum)
        return false;

    const uint64_t at = file.e_phoff + index * sizeof *header;
    if (at > HEADER_BYTES - sizeof *header)
        return read_memory(image->space, image->start + at, header, sizeof *header);
    memcpy(header, image->header + at, sizeof *header);
    return true;
}

/* The mappings would miss the variables that begin as zero. */
static void measure(struct image *image)
{
    Elf64_Phdr header;

    for (size_t i = 0; program_header(image, i, &header); i++) {
        if (header.p_type != PT_LOAD)
            continue;
        if (!image->end)
            image->bias = image->start - (header.p_vaddr - header.p_offset);
        image->end = image->bias + header.p_vaddr + header.p_memsz;
    }
}

/* ---- Files ---- */

/* Frees the path. The first bytes hold the build id. */
static int open_if_same(const struct image *image, char *path)
{
    unsigned char header[HEADER_BYTES];
    const int fd = open_regular_file(path);

    free(path);
    if (fd < 0 || (pread(fd, header, sizeof header, 0) == sizeof header &&
                   memcmp(header, image->header, sizeof header) == 0))
        return fd;
    (void)close(fd);
    return -1;
}

int open_image_file(const struct image *image)
{
    const int task = (int)image->space->task;
    const char *core = image->space->core_path;
    int fd = open_if_same(image, core ? formatted("%s", image->path)
                                      : formatted("/proc/%d/root/%s", task, image->path));

    if (fd < 0 && core)
        return open_if_same(
            image, formatted("%.*s%s", (int)(basename(core) - core), core, basename(image->path)));
    if (fd < 0)
        fd = open_if_same(image, formatted("/proc/%d/exe", task));
    if (fd < 0)
        fd = open_if_same(image, formatted("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, task,
                                           image->start, image->first_mapping_end));
    return fd;
}

/* Returns whether all of it was there. */
static bool copy_segment(const struct image *image, const Elf64_Phdr *header, int fd)
{
    char bytes[1 << 16];
    size_t length = 1;

    for (uint64_t done = 0; length && done < header->p_filesz; done += length) {
        length = read_some(image->space, image->bias + header->p_vaddr + done, bytes,
                           min_u64(sizeof bytes, header->p_filesz - done));
        if (pwrite(fd, bytes, length, (off_t)(header->p_offset + done)) < 0)
            return false;
    }
    return length != 0;
}

/* libdw follows a hash table of symbols until it ends, which one that reads as zeroes never does.
 */
static void hide_symbols(const struct image *image, const Elf64_Ehdr *file, int fd)
{
    static const Elf64_Phdr none = {.p_type = PT_NULL};
    Elf64_Phdr header;

    for (size_t i = 0; program_header(image, i, &header); i++)
        if (header.p_type == PT_DYNAMIC &&
            pwrite(fd, &none, sizeof none, (off_t)(file->e_phoff + i * sizeof none)) < 0)
            return;
}

/* What is loaded has no sections, but it does have the unwind tables and the exported names. */
static int copy_from_memory(const struct image *image)
{
    const int fd = memfd_create("image", MFD_CLOEXEC);
    uint64_t room = LARGEST_COPY;
    bool is_whole = true; /* a core file seldom has more than the first page of the code */
    Elf64_Phdr header;
    Elf64_Ehdr file;

    for (size_t i = 0; program_header(image, i, &header); i++) {
        if (header.p_type == PT_LOAD && header.p_offset < LARGEST_COPY && header.p_filesz < room) {
            is_whole &= copy_segment(image, &header, fd);
            room -= header.p_filesz;
        }
    }
    memcpy(&file, image->header, sizeof file);
    if (!is_whole)
        hide_symbols(image, &file, fd);
    file.e_shoff = file.e_shnum = file.e_shstrndx = 0;
    if (pwrite(fd, &file, sizeof file, 0) == sizeof file)
        return fd;
    (void)close(fd);
    return -1;
}

static int find_elf(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
                    char **path, Elf **elf)
{
    struct image *image = *context;
    const int fd = *image->path == '/' ? open_image_file(image) : -1;

    (void)module, (void)name, (void)base, (void)elf;
    image->lacks_file = fd < 0 && *image->path == '/';
    if (fd < 0)
        return copy_from_memory(image);
    *path = image->space->task ? formatted("/proc/%d/root%s", (int)image->space->task, image->path)
                               : formatted("%s", image->path);
    return fd;
}

/* libc's would take longer to read than all the rest, and would only show its insides. */
static int find_debuginfo(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
                          const char *path, const char *link, GElf_Word checksum, char **found)
{
    const struct image *image = *context;

    if (image->is_libc)
        return -1;
    return dwfl_standard_find_debuginfo(module, context, name, base, path, link, checksum, found);
}

/* ---- The list ---- */

static bool read_header(struct image *image)
{
    if (read_memory(image->space, image->start, image->header, HEADER_BYTES))
        return true;

    /* coredump_filter can leave the headers out. */
    const int fd = image->space->core_path ? open_regular_file(image->path) : -1;
    const bool has_read = fd >= 0 && pread(fd, image->header, HEADER_BYTES, 0) == HEADER_BYTES;
    if (fd >= 0)
        (void)close(fd);
    return has_read;
}

static struct image *new_image(const struct space *space, const struct mapping *first)
{
    struct image *image = allocate(1, sizeof *image);
    const char *deleted = strstr(first->path, DELETED);

    image->space = space;
    image->path = formatted("%.*s", deleted ? (int)(deleted - first->path) : INT_MAX, first->path);
    image->start = first->start;
    image->first_mapping_end = first->end;

    const char *name = basename(image->path);
    image->is_libc = strcmp(name, LIBC_SO) == 0 || strcmp(name, LIBPTHREAD_SO) == 0 ||
                     strncmp(name, "libc-2.", 7) == 0 || strncmp(name, "libpthread-2.", 13) == 0;
    if (read_header(image))
        measure(image);
    if (image->end > image->start)
        return image;
    free(image->path);
    free(image);
    return NULL;
}

/* Other files are not read at all, since they may be devices. */
static bool begins_code(const struct space *space, const struct mapping *first)
{
    const struct mapping *end = space->mappings + space->mapping_count;

    for (const struct mapping *at = first; first->offset == 0 && *first->path && at < end; at++) {
        if (at > first && *at->path && (strcmp(at->path, first->path) != 0 || at == first + 8))
            break;
        if (at->may_execute && *at->path)
            return true;
    }
    return false;
}

void find_images(struct images *images, const struct space *space)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = find_elf,
                                             .find_debuginfo = find_debuginfo};

    if (!images->session && !(images->session = dwfl_begin(&callbacks)))
        fail("cannot use libdw: %s", dwfl_errmsg(-1));
    dwfl_report_begin_add(images->session);
    for (size_t i = 0; i < space->mapping_count && images->count < MOST_IMAGES; i++) {
        const struct mapping *first = &space->mappings[i];
        struct image *image = begins_code(space, first) && !image_at(images, first->start)
                                  ? new_image(space, first)
                                  : NULL;
        void **context = NULL;

        if (!image)
            continue;
        image->module = dwfl_report_module(images->session, image->path, image->start, image->end);
        if (!image->module)
            fail("out of memory");
        (void)dwfl_module_info(image->module, &context, NULL, NULL, NULL, NULL, NULL, NULL);
        *context = image;
        APPEND(images->all, images->count, image);
    }
    (void)dwfl_report_end(images->session, NULL, NULL);
}

void free_images(struct images *images)
{
    dwfl_end(images->session);
    for (size_t i = 0; i < images->count; i++) {
        free(images->all[i]->symbols);
        free(images->all[i]->path);
        free(images->all[i]);
    }
    free(images->all);
}

struct image *image_at(const struct images *images, uint64_t address)
{
    for (size_t i = 0; i < images->count; i++)
        if (address >= images->all[i]->start && address < images->all[i]->end)
            return images->all[i];
    return NULL;
}
