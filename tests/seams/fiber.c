#include "fiber.h"

#include <stdint.h>
#include <string.h>

/* A suspended fiber's stack ends in a frame of the registers that a callee must preserve. */
#if defined(__x86_64__)
#define FRAME_WORDS 8 /* six registers, the return address, and the slot of entry's own */
#define RETURN_WORD 6
#define SWITCH                                                                                     \
    "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"                           \
    "mov %rsp, (%rdi); mov (%rsi), %rsp\n"                                                         \
    "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n"
#elif defined(__aarch64__)
#define FRAME_WORDS 20
#define RETURN_WORD 11
#define PAIRS(op)                                                                                  \
    op " x19, x20, [sp, 0]\n" op " x21, x22, [sp, 16]\n" op " x23, x24, [sp, 32]\n" op             \
       " x25, x26, [sp, 48]\n" op " x27, x28, [sp, 64]\n" op " x29, x30, [sp, 80]\n" op            \
       " d8, d9, [sp, 96]\n" op " d10, d11, [sp, 112]\n" op " d12, d13, [sp, 128]\n" op            \
       " d14, d15, [sp, 144]\n"
#define SWAP_STACKS "mov x2, sp\n str x2, [x0]\n ldr x2, [x1]\n mov sp, x2\n"
#define SWITCH      "sub sp, sp, 160\n" PAIRS("stp") SWAP_STACKS PAIRS("ldp") "add sp, sp, 160\n ret\n"
#else
#error "fibers are written for x86-64 and AArch64"
#endif

__asm__(".pushsection .text\n.globl fiber_switch\n.p2align 4\nfiber_switch:\n" SWITCH
        ".popsection");

void fiber_prepare(struct fiber *fiber, void *stack, size_t size, void (*entry)(void))
{
    char *top = (char *)stack + size;
    uintptr_t *frame = (uintptr_t *)(top - (uintptr_t)top % 16) - FRAME_WORDS;

    memset(frame, 0, FRAME_WORDS * sizeof *frame);
    frame[RETURN_WORD] = (uintptr_t)entry;
    fiber->stack_pointer = frame;
}
