#include "filter.h"

#include <link.h>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <string.h>

/* The linker's name for this library's own header. */
extern INTERNAL const ElfW(Ehdr) own_header __asm__("__ehdr_start");

static uint32_t own_audit_arch(void)
{
    return own_header.e_machine |
           (own_header.e_ident[EI_CLASS] == ELFCLASS64 ? __AUDIT_ARCH_64BIT : 0) |
           (own_header.e_ident[EI_DATA] == ELFDATA2LSB ? __AUDIT_ARCH_LE : 0);
}

static bool is_true_of(const struct sock_filter *test, uint32_t value)
{
    return BPF_OP(test->code) == BPF_JEQ   ? value == test->k
           : BPF_OP(test->code) == BPF_JGT ? value > test->k
           : BPF_OP(test->code) == BPF_JGE ? value >= test->k
                                           : (value & test->k) != 0;
}

/* Knows the instructions that libseccomp writes. To be safe, any other counts as a kill. */
static uint32_t verdict_on(const struct sock_fprog *filter, const struct seccomp_data *call)
{
    uint32_t value = 0;

    for (uint64_t at = 0; at < filter->len; at++) {
        const struct sock_filter *step = &filter->filter[at];

        if (step->code == (BPF_RET | BPF_K))
            return step->k;
        if (step->code == (BPF_LD | BPF_W | BPF_ABS) && step->k <= sizeof *call - sizeof value)
            memcpy(&value, (const char *)call + step->k, sizeof value);
        else if (step->code == (BPF_ALU | BPF_AND))
            value &= step->k;
        else if (step->code == (BPF_JMP | BPF_JA))
            at += step->k;
        else if (BPF_CLASS(step->code) == BPF_JMP && BPF_SRC(step->code) == BPF_K)
            at += is_true_of(step, value) ? step->jt : step->jf;
        else
            break;
    }
    return SECCOMP_RET_KILL;
}

bool spk_filter_kills(const struct sock_fprog *filter, int call, uint32_t second)
{
    const struct seccomp_data data = {
        .nr = call, .arch = own_audit_arch(), .args = {0, second, 0, 1}};

    const uint32_t action =
        verdict_on(filter, &data) & SECCOMP_RET_ACTION; /* either kind of kill */
    return action == SECCOMP_RET_KILL || action == SECCOMP_RET_TRAP;
}
