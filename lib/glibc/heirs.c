#include "heirs.h"

#include <linux/seccomp.h>
#include <string.h>
#include <unistd.h>

/* ---- Reading a filter ---- */

/* What the filter's accumulator may hold on reaching an instruction. */
enum {
    HOLDS_CALL = 1,
    HOLDS_OTHER = 2
};

static bool is_true_of(const struct sock_filter *test, uint32_t call)
{
    return BPF_OP(test->code) == BPF_JEQ   ? call == test->k
           : BPF_OP(test->code) == BPF_JGT ? call > test->k
           : BPF_OP(test->code) == BPF_JGE ? call >= test->k
                                           : (call & test->k) != 0;
}

static bool is_fatal(uint32_t verdict)
{
    const uint32_t action = verdict & SECCOMP_RET_ACTION; /* the same for both kinds of kill */
    return action == SECCOMP_RET_KILL || action == SECCOMP_RET_TRAP;
}

/* Follows both ways at any test that is not of the call's number. Every jump goes forwards. */
bool spk_filter_kills(const struct sock_fprog *filter, uint32_t call)
{
    unsigned char reached[BPF_MAXINSNS + UINT8_MAX + 1] = {HOLDS_OTHER};

    if (!filter->filter || filter->len - 1U >= BPF_MAXINSNS)
        return false; /* the kernel refuses it */
    for (size_t at = 0; at < filter->len; at++) {
        const struct sock_filter *step = &filter->filter[at];
        unsigned char *const next = &reached[at + 1];
        const unsigned char holds = reached[at];

        if (!holds)
            continue;
        if (BPF_CLASS(step->code) == BPF_RET) {
            if (BPF_RVAL(step->code) != BPF_K || !is_fatal(step->k))
                return false;
        } else if (BPF_CLASS(step->code) != BPF_JMP) {
            *next |=
                step->code == (BPF_LD | BPF_W | BPF_ABS) && !step->k ? HOLDS_CALL : HOLDS_OTHER;
        } else if (BPF_OP(step->code) == BPF_JA) {
            next[step->k < filter->len - at ? step->k : 0] |= holds;
        } else {
            const unsigned char known = BPF_SRC(step->code) == BPF_K ? holds & HOLDS_CALL : 0;
            next[is_true_of(step, call) ? step->jt : step->jf] |= known;
            next[step->jt] |= holds ^ known;
            next[step->jf] |= holds ^ known;
        }
    }
    return true;
}

/* ---- The environment ---- */

#define VARIABLE "LD_PRELOAD="

/* Not setenv(), which locks and allocates, since sandboxes are often made in a forked child. */
static void blank_preloads(char **entry)
{
    static char blanked[4096];
    const size_t size = strlen(*entry) + 1;

    if (*entry == blanked || size > sizeof blanked)
        return;
    memcpy(blanked, *entry, size);
    for (char *path = blanked + strlen(VARIABLE); *path; path += strspn(path, " :")) {
        const size_t length = strcspn(path, " :");
        const char *slash = memrchr(path, '/', length);

        if (strncmp(slash ? slash + 1 : path, "libspinpark-", strlen("libspinpark-")) == 0)
            memset(path, ' ', length);
        path += length;
    }
    *entry = blanked;
}

void spk_leave_ld_preload(void)
{
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, VARIABLE, strlen(VARIABLE)) == 0)
            blank_preloads(entry);
}
