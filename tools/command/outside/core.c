#include "core.h"

#include "../common.h"
#include "tasks.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/procfs.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_NOTE_BYTES (1U << 30)

struct reader {
    struct core core;
    struct space *space;
    Elf *file;
    uint64_t size;
    uint64_t entry; /* the program's */
};

__attribute__((noreturn)) static void fail_corrupt(const struct reader *self, const char *part)
{
    fail("%s is corrupt: its %s", self->space->core_path, part);
}

static uint64_t word_at(const char *bytes, size_t index)
{
    uint64_t word;
    memcpy(&word, bytes + index * sizeof word, sizeof word);
    return word;
}

/* ---- Notes ---- */

static void take_thread(struct reader *self, const char *bytes, size_t size)
{
    struct elf_prstatus status;
    struct core_thread thread;

    if (size != sizeof status)
        fail_corrupt(self, "note of a thread has the wrong size");
    memcpy(&status, bytes, size);
    thread.id = status.pr_pid;
    memcpy(&thread.registers, status.pr_reg, sizeof thread.registers);
    if (thread.id <= 0)
        fail_corrupt(self, "note of a thread has no id");
    APPEND(self->core.threads, self->core.thread_count, thread);
}

static void take_process(struct reader *self, const char *bytes, size_t size)
{
    struct elf_prpsinfo process;

    if (size != sizeof process)
        fail_corrupt(self, "note of the process has the wrong size");
    memcpy(&process, bytes, size);
    self->core.process = process.pr_pid;
    self->core.is_forked = (process.pr_flag & FORKED_WITHOUT_EXEC) != 0;
    memcpy(self->core.name, process.pr_fname, sizeof process.pr_fname);
}

static void add_mapping(struct space *space, uint64_t start, uint64_t end, uint64_t offset,
                        const char *path)
{
    const struct mapping mapping = {start, end, offset, 0, 0, true, true, formatted("%s", path)};
    APPEND(space->mappings, space->mapping_count, mapping);
}

/* A count, the size of a page, three words for each mapping, and then their paths. */
static void take_files(struct reader *self, const char *bytes, size_t size)
{
    const size_t words = size / sizeof(uint64_t);

    if (words < 2 || word_at(bytes, 0) > (words - 2) / 3)
        fail_corrupt(self, "list of mapped files is too short");

    const size_t end = 2 + 3 * word_at(bytes, 0);
    const char *path = bytes + end * sizeof(uint64_t);
    for (size_t i = 2; i < end; i += 3, path += strlen(path) + 1) {
        if (!memchr(path, '\0', (size_t)(bytes + size - path)))
            fail_corrupt(self, "list of mapped files is too short");
        add_mapping(self->space, word_at(bytes, i), word_at(bytes, i + 1),
                    word_at(bytes, i + 2) * word_at(bytes, 1), path);
    }
}

static void take_auxiliary_vector(struct reader *self, const char *bytes, size_t size)
{
    for (size_t i = 0; i + 1 < size / sizeof(uint64_t); i += 2) {
        const uint64_t value = word_at(bytes, i + 1);
        if (word_at(bytes, i) == AT_ENTRY)
            self->entry = value;
        if (word_at(bytes, i) == AT_SYSINFO_EHDR)
            add_mapping(self->space, value, value + 1, 0, "[vdso]");
    }
}

static void take_notes(struct reader *self, const GElf_Phdr *header)
{
    Elf_Data *data = header->p_filesz > MOST_NOTE_BYTES
                         ? NULL
                         : elf_getdata_rawchunk(self->file, (int64_t)header->p_offset,
                                                header->p_filesz, ELF_T_NHDR);
    GElf_Nhdr note;
    size_t name = 0;
    size_t contents = 0;

    for (size_t at = 0; !data || at < data->d_size;) {
        if (!data || !(at = gelf_getnote(data, at, &note, &name, &contents)))
            fail_corrupt(self, "notes cannot be read");

        const char *bytes = data->d_buf;
        if (note.n_namesz != sizeof "CORE" || memcmp(bytes + name, "CORE", sizeof "CORE") != 0)
            continue;
        if (note.n_type == NT_PRSTATUS)
            take_thread(self, bytes + contents, note.n_descsz);
        else if (note.n_type == NT_PRPSINFO)
            take_process(self, bytes + contents, note.n_descsz);
        else if (note.n_type == NT_FILE)
            take_files(self, bytes + contents, note.n_descsz);
        else if (note.n_type == NT_AUXV)
            take_auxiliary_vector(self, bytes + contents, note.n_descsz);
    }
}

/* ---- The file ---- */

/* A verdict from a part of the memory could be wrong, so a cut file gets none. */
static void require_bytes(const struct reader *self, uint64_t offset, uint64_t size)
{
    if (size && (offset > self->size || size > self->size - offset))
        fail("%s is cut short, at %llu bytes. Was `ulimit -c` too low, or the disk full?",
             self->space->core_path, (unsigned long long)self->size);
}

static void check_header(const struct reader *self)
{
    const char *path = self->space->core_path;
    Elf64_Ehdr header = {0};

    if (pread(self->space->memory, &header, sizeof header, 0) < 0)
        fail("cannot read %s: %s", path, strerror(errno));
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        fail("%s is not a core file. If it is a compressed one, unpack it first, as `coredumpctl "
             "dump` does",
             path);
    require_bytes(self, 0, sizeof header);
    if (header.e_ident[EI_DATA] == ELFDATA2LSB && header.e_type != ET_CORE)
        fail("%s is a program or a library, not a core file", path);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != OWN_MACHINE)
        fail("%s comes from a 32-bit program or another CPU, which spinpark cannot read", path);
    require_bytes(self, header.e_phoff, (uint64_t)header.e_phnum * sizeof(Elf64_Phdr));
}

static void take_segments(struct reader *self)
{
    struct space *space = self->space;
    size_t count = 0;
    GElf_Phdr header;

    if (!self->file || elf_getphdrnum(self->file, &count) != 0 || count > INT_MAX)
        fail_corrupt(self, "header cannot be read");
    for (int i = 0; i < (int)count; i++) {
        if (!gelf_getphdr(self->file, i, &header))
            fail_corrupt(self, "list of segments cannot be read");
        require_bytes(self, header.p_offset, header.p_filesz);

        const struct segment segment = {header.p_vaddr, header.p_vaddr + header.p_filesz,
                                        header.p_offset};
        if (header.p_type == PT_NOTE && self->core.thread_count == 0)
            take_notes(self, &header);
        else if (header.p_type == PT_LOAD && segment.end > segment.start)
            APPEND(space->segments, space->segment_count, segment);
    }
    if (self->core.thread_count == 0 || self->core.process <= 0 || space->segment_count == 0)
        fail_corrupt(self, "threads or its memory are missing");
}

/* Mappings and segments both begin with their start. */
static int by_start(const void *first, const void *second)
{
    const uint64_t a = *(const uint64_t *)first;
    const uint64_t b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

struct core open_core(struct target *target, const char *path)
{
    struct space *space = &target->space;
    struct reader self = {.space = space};
    struct stat file;

    errno = 0;
    *target = (struct target){.space = {.memory = open_regular_file(path), .core_path = path}};
    if (space->memory < 0 || fstat(space->memory, &file) != 0)
        fail("cannot open %s: %s", path, errno ? strerror(errno) : "it is not a regular file");
    self.size = (uint64_t)file.st_size;
    check_header(&self);
    (void)elf_version(EV_CURRENT);
    self.file = elf_begin(space->memory, ELF_C_READ, NULL);
    take_segments(&self);
    (void)elf_end(self.file);

    qsort(space->segments, space->segment_count, sizeof *space->segments, by_start);
    if (space->mappings)
        qsort(space->mappings, space->mapping_count, sizeof *space->mappings, by_start);
    prepare_target(target);

    const struct image *program = image_at(&target->images, self.entry);
    self.core.program = program ? program->path : "";
    return self.core;
}
