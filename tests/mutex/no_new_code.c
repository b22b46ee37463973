/*
 * no_new_code executable|writable COMMAND...: runs the command under a filter that refuses to let
 * mprotect() make memory so. The first is what systemd's MemoryDenyWriteExecute does to that call.
 */
#include "tasks.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>

#define LOW_HALF (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 4 : 0)

/* Making a thread's stack or heap writable takes more than this, and libc's symbols less. */
#define SMALL_MAPPING (128 * 1024)

int main(int argc, char **argv)
{
    CHECK(argc > 2);

    const int is_about_code = strcmp(argv[1], "executable") == 0;
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_mprotect, 0, 5),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1]) + LOW_HALF),
        BPF_JUMP(BPF_JMP | BPF_JGE, is_about_code ? UINT32_MAX : SMALL_MAPPING, 3, 0),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2]) + LOW_HALF),
        BPF_JUMP(BPF_JMP | BPF_JSET, is_about_code ? PROT_EXEC : PROT_WRITE, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog filter = {COUNT_OF(rules), rules};

    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) != 0 ||
        prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &filter, 0L, 0L) != 0)
        skip("seccomp filters are not available");
    execvp(argv[2], argv + 2);
    return EXIT_FAILURE;
}
