#include "inspect.h"

#include "base/log.h"
#include "common.h"
#include "paths.h"

#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/xattr.h>
#endif

#ifdef HAS_MUTEX_PRELOAD
#include "glibc/mutex.h"
#include "os/os.h"
#else
#define glibc_mutex_objection(...) "replacing them needs Linux and glibc 2.32 or later"
#endif

#if UINTPTR_MAX > UINT32_MAX
typedef Elf64_Ehdr elf_header;
typedef Elf64_Phdr elf_segment;
#else
typedef Elf32_Ehdr elf_header;
typedef Elf32_Phdr elf_segment;
#endif

/* Linux's limits on "#!" lines. */
#define LONGEST_FIRST_LINE 256
#define MOST_INTERPRETERS  5

#define NO_EFFECT "warning: the preload cannot take effect: %s "

/* Zeroed where the file is short or unreadable. */
union beginning {
    elf_header elf;
    char text[LONGEST_FIRST_LINE + 1];
};

static bool read_at(const char *path, uint64_t offset, void *buffer, size_t size)
{
    const int file = open(path, O_RDONLY | O_NONBLOCK);
    memset(buffer, 0, size);
    if (file < 0)
        return false;
    const ssize_t length = pread(file, buffer, size, (off_t)offset);
    close(file);
    return length == (ssize_t)size;
}

static union beginning beginning_of(const char *path)
{
    union beginning beginning = {.text = {0}};
    (void)read_at(path, 0, beginning.text, LONGEST_FIRST_LINE);
    return beginning;
}

/* For a script the kernel runs its interpreter, and ignores the script's own set-ID bits. */
static const char *follow_scripts(const char *path)
{
    for (int depth = 0; depth < MOST_INTERPRETERS; depth++) {
        const union beginning beginning = beginning_of(path);
        if (strncmp(beginning.text, "#!", 2) != 0)
            break;
        const char *name = beginning.text + 2 + strspn(beginning.text + 2, " \t");
        path = formatted("%.*s", (int)strcspn(name, " \t\n"), name);
    }
    return path;
}

/* The last part of the dynamic loader's path, "" if it names none, or NULL for a damaged file. */
static const char *loader_of(const char *path, const elf_header *header)
{
    for (uint64_t i = 0; i < header->e_phnum; i++) {
        elf_segment segment;
        char name[LONGEST_FIRST_LINE + 1] = {0};

        if (!read_at(path, header->e_phoff + i * header->e_phentsize, &segment, sizeof segment))
            return NULL;
        if (segment.p_type == PT_INTERP) {
            (void)read_at(path, segment.p_offset, name, LONGEST_FIRST_LINE);
            return formatted("%s", strrchr(name, '/') ? strrchr(name, '/') + 1 : name);
        }
    }
    return header->e_phnum > 0 ? "" : NULL;
}

static bool is_called(const char *path, const char *name)
{
    return strcmp(strrchr(path, '/') ? strrchr(path, '/') + 1 : path, name) == 0;
}

static int word_size(const elf_header *header)
{
    return header->e_ident[EI_CLASS] == ELFCLASS64 ? 64 : 32;
}

static void check_format(const char *path, const char *self)
{
    const elf_header theirs = beginning_of(path).elf;
    const elf_header ours = beginning_of(self).elf;

    if (memcmp(theirs.e_ident, ELFMAG, SELFMAG) != 0 || memcmp(ours.e_ident, ELFMAG, SELFMAG) != 0)
        return;
    if (word_size(&theirs) != word_size(&ours)) {
        spk_log(NO_EFFECT "is a %d-bit program, and this spinpark is %d-bit", path,
                word_size(&theirs), word_size(&ours));
        return;
    }
    if (theirs.e_machine != ours.e_machine) {
        spk_log(NO_EFFECT "is built for another CPU", path);
        return;
    }

    const char *their_loader = loader_of(path, &theirs);
    const char *our_loader = loader_of(self, &ours);
    if (our_loader && is_called(path, our_loader))
        return; /* it has no loader because it is one */
    if (their_loader && !*their_loader)
        spk_log(NO_EFFECT "is statically linked", path);
    else if (their_loader && our_loader && *our_loader && strcmp(their_loader, our_loader) != 0)
        spk_log("warning: the preload may not load: %s uses another C library (%s)", path,
                their_loader);
}

static void check_privileges(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return;

    const bool sets_user = (status.st_mode & S_ISUID) != 0;
    const bool sets_group = (status.st_mode & S_ISGID) && (status.st_mode & S_IXGRP);
    const char *kind = sets_user ? "set-user-ID" : "set-group-ID";

    if ((sets_user && status.st_uid != getuid()) || (sets_group && status.st_gid != getgid()))
        spk_log(NO_EFFECT "is %s", path, kind);
    else if (sets_user || sets_group)
        spk_log("warning: %s is %s, so the preload takes effect only for its owner", path, kind);
#ifdef __linux__
    else if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
        spk_log(NO_EFFECT "has file capabilities", path);
#endif
}

void warn_if_preload_cannot_apply(const char *program, const char *self)
{
    if (!program)
        return; /* exec will say why */
    program = follow_scripts(program);
    check_format(program, self);
    check_privileges(program);
}

const char *widest_preload(void)
{
    const char *objection = glibc_mutex_objection(pthread_mutex_lock, pthread_mutex_unlock,
                                                  (uint32_t)spk_os_thread_id());

    if (!objection)
        return MUTEX_PRELOAD;
    spk_log("warning: mutexes are left to libc, and only spinlocks are replaced: %s", objection);
    return SPIN_PRELOAD;
}
