/*
 * A system call on 32-bit x86 takes every register, the frame pointer too. Inline assembly that
 * saved it would hide that from the unwinder, which runs when a sleeping waiter is cancelled.
 */
#include "call.h"

#ifdef __i386__

#define SAVE(name)    "push %" #name "; .cfi_adjust_cfa_offset 4; .cfi_rel_offset %" #name ",0\n"
#define RESTORE(name) "pop %" #name "; .cfi_adjust_cfa_offset -4; .cfi_restore %" #name "\n"

/* clang-format off */
__asm__(".pushsection .text\n"
        ".globl spk_i386_enter\n"
        ".hidden spk_i386_enter\n"
        ".type spk_i386_enter,@function\n"
        "spk_i386_enter:\n"
        ".cfi_startproc\n"
        SAVE(ebx) SAVE(esi) SAVE(edi) SAVE(ebp)
        "mov 20(%esp),%eax\n"
        "mov 24(%esp),%ebx\n"
        "mov 28(%esp),%ecx\n"
        "mov 32(%esp),%edx\n"
        "mov 36(%esp),%esi\n"
        "mov 40(%esp),%edi\n"
        "mov 44(%esp),%ebp\n"
        "int $0x80\n"
        RESTORE(ebp) RESTORE(edi) RESTORE(esi) RESTORE(ebx)
        "ret\n"
        ".cfi_endproc\n"
        ".size spk_i386_enter,.-spk_i386_enter\n"
        ".popsection");
/* clang-format on */

#endif
