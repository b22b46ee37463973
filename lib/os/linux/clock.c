/*
 * Linux's monotonic clock, read from the vDSO as libc would read it. libc's own clock_gettime() is
 * the function that hosts replace most, and futex deadlines must be on the kernel's clock.
 */
#include "os/os.h"

#include "arch.h"
#include "base/checkers.h"
#include "call.h"
#include "confine.h"

#include <link.h>
#include <stddef.h>
#include <sys/auxv.h>
#include <time.h>

typedef int clock_reader(clockid_t clock, struct kernel_timespec *time);

static int read_by_system_call(clockid_t clock, struct kernel_timespec *time)
{
    return (int)linux_call(CALL_CLOCK_GETTIME, clock, time);
}

/* ---- Finding the vDSO's function. dlsym() would take a lock, and may allocate. ---- */

static bool is_named(const char *name, const char *wanted)
{
    while (*name && *name == *wanted)
        name++, wanted++;
    return *name == *wanted;
}

static bool reads_the_clock(const char *name)
{
#ifdef KERNEL_TIME_IS_WIDER_THAN_LONG
    return is_named(name, "__vdso_clock_gettime64");
#else
    return is_named(name, "__vdso_clock_gettime") || is_named(name, "__kernel_clock_gettime");
#endif
}

/* The address of its code, or 0. */
static uintptr_t find_in_vdso(void)
{
    const uintptr_t image = getauxval(AT_SYSINFO_EHDR);
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)image;
    const ElfW(Dyn) *entry = NULL;
    uintptr_t bias = 0;
    uintptr_t symbols = 0;
    uintptr_t names = 0;

    for (size_t i = 0; header && i < header->e_phnum; i++) {
        const ElfW(Phdr) *segment = (const ElfW(Phdr) *)(image + header->e_phoff) + i;
        if (segment->p_type == PT_LOAD)
            bias = image + segment->p_offset - segment->p_vaddr;
        else if (segment->p_type == PT_DYNAMIC)
            entry = (const ElfW(Dyn) *)(image + segment->p_offset);
    }
    for (; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_SYMTAB)
            symbols = bias + entry->d_un.d_ptr;
        else if (entry->d_tag == DT_STRTAB)
            names = bias + entry->d_un.d_ptr;
    }
    /* Every vDSO has its names right after its symbols, while its hash table varies by CPU. */
    for (const ElfW(Sym) *symbol = (const ElfW(Sym) *)symbols;
         symbol && (uintptr_t)(symbol + 1) <= names; symbol++)
        if (symbol->st_shndx != SHN_UNDEF && reads_the_clock((const char *)names + symbol->st_name))
            return bias + symbol->st_value;
    return 0;
}

/* ---- Reading ---- */

/* Found at first use, since locks work before constructors. Racing finders store the same. */
static volatile uintptr_t reader;
RACES_BY_DESIGN(reader);

#define NOT_IN_VDSO 1

void spk_os_avoid_vdso(void)
{
    arch_store_wide(&reader, NOT_IN_VDSO);
}

static int read_clock(struct kernel_timespec *time)
{
    uintptr_t code = arch_load_wide(&reader);

    if (!code) {
        const int saved_errno = errno;
        code = (uintptr_t)max_u64(find_in_vdso(), NOT_IN_VDSO);
        arch_store_wide(&reader, code);
        errno = saved_errno;
    }
    if (code == NOT_IN_VDSO)
        return read_by_system_call(CLOCK_MONOTONIC, time);
#if defined(__powerpc64__) && _CALL_ELF != 2
    /* A pointer to a function is to its descriptor here, and the vDSO has none. */
    const volatile uintptr_t descriptor[3] = {code, 0, 0};
    code = (uintptr_t)descriptor;
    __asm__ __volatile__("" : "+r"(code) : : "memory");
#endif
    return ((clock_reader *)code)(CLOCK_MONOTONIC, time);
}

uint64_t spk_os_now(void)
{
    struct kernel_timespec time = {0, 0};

    if (read_clock(&time) != 0) {
        /* A kernel can be built without the calls for 32-bit times, and a filter can refuse one. */
        struct timespec from_libc = {0, 0};
        if (sizeof time.seconds == 4 && clock_gettime(CLOCK_MONOTONIC, &from_libc) == 0)
            return (uint64_t)from_libc.tv_sec * SECOND + (uint64_t)from_libc.tv_nsec;
    }
    return (uint64_t)time.seconds * SECOND + (uint64_t)time.nanoseconds;
}
