/* What looking at a thread from outside needs to know of the CPU, which is x86-64. */
#ifndef SPK_COMMAND_MACHINE_H
#define SPK_COMMAND_MACHINE_H

#include "calls.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/ucontext.h>
#include <sys/user.h>

/* The kernel's codes for a call that it will resume. No program ever sees them. */
#define FIRST_RESTART_CODE     512
#define RESTART_UNLESS_HANDLED 514
#define LAST_RESTART_CODE      516

#define OWN_MACHINE EM_X86_64

/* With the widest vector registers. */
#define SIGNAL_FRAME_BYTES 16384

/* In DWARF's numbering. */
enum {
    FIRST_ARGUMENT = 5,
    FRAME_POINTER = 6,
    STACK_POINTER = 7,
    REGISTERS = 16
};

static inline void unpack_registers(const struct user_regs_struct *from, uint64_t *to)
{
    const uint64_t values[REGISTERS] = {
        from->rax, from->rdx, from->rcx, from->rbx, from->rsi, from->rdi, from->rbp, from->rsp,
        from->r8,  from->r9,  from->r10, from->r11, from->r12, from->r13, from->r14, from->r15};
    memcpy(to, values, sizeof values);
}

/* What a perf event is asked for, in the order of asm/perf_regs.h: ax to ip, and r8 to r15. */
#define SAMPLED_REGISTER_MASK 0xff01ffU
#define SAMPLED_REGISTERS     17

static inline struct user_regs_struct unpack_sample(const uint64_t *from)
{
    /* clang-format off */
    return (struct user_regs_struct){
        .rax = from[0], .rbx = from[1], .rcx = from[2], .rdx = from[3], .rsi = from[4],
        .rdi = from[5], .rbp = from[6], .rsp = from[7], .rip = from[8], .r8 = from[9],
        .r9 = from[10], .r10 = from[11], .r11 = from[12], .r12 = from[13], .r13 = from[14],
        .r14 = from[15], .r15 = from[16], .orig_rax = UINT64_MAX /* in no system call */};
    /* clang-format on */
}

/* The call in which a stopped thread was asleep. */
static inline struct system_call interrupted_call(const struct user_regs_struct *from)
{
    const uint64_t error = -from->rax;
    struct system_call call = {(int64_t)from->orig_rax,
                               {from->rdi, from->rsi, from->rdx, from->r10, from->r8, from->r9},
                               from->rsp,
                               from->rip};
    const bool was_asleep = error == EINTR ||
                            (error >= FIRST_RESTART_CODE && error <= LAST_RESTART_CODE) ||
                            call_was_cut_short(&call, (int64_t)from->rax);

    if (call.number < 0 || !was_asleep)
        call.number = CALL_RUNNING;
    return call;
}

/* Has the kernel resume a call that the stop made fail. Returns false if there is none. */
static inline bool resume_failed_call(struct user_regs_struct *registers)
{
    if (-registers->rax != EINTR || !call_fails_at_stop((int64_t)registers->orig_rax))
        return false;
    registers->rax = -(uint64_t)RESTART_UNLESS_HANDLED;
    return true;
}

/* Whether these words hold the registers that a signal saved when it interrupted this call. */
static inline bool has_signal_frame(const uint64_t *words, size_t count,
                                    const struct system_call *call)
{
    for (const uint64_t *saved = words; saved + NGREG <= words + count; saved++)
        if (saved[REG_RSP] == call->stack_pointer && saved[REG_RDI] == call->arguments[0] &&
            call->program_counter - saved[REG_RIP] <= 2) /* it steps back to repeat the call */
            return true;
    return false;
}

/* Whether a call ends at `end`, given the 8 bytes before it. An indirect one has the target 0. */
static inline bool decode_call(const unsigned char *bytes, uint64_t end, uint64_t *target)
{
    int32_t distance;

    memcpy(&distance, bytes + 4, sizeof distance);
    *target = bytes[3] == 0xe8 ? end + (uint64_t)(int64_t)distance : 0;
    for (size_t i = 1; i < 7; i++)
        if (bytes[i] == 0xff && (bytes[i + 1] & 0x38) == 0x10)
            return true;
    return *target != 0;
}

#define LONGEST_BRANCH  6
#define JUMP_STUB_BYTES 12

/* A call or a jump whose target the instruction itself gives. */
struct branch {
    uint64_t to;            /* 0 if it is none */
    bool is_through_memory; /* `to` is then the address of a pointer */
};

static inline struct branch decode_branch(const unsigned char *bytes, uint64_t address)
{
    const bool is_through_memory = bytes[0] == 0xff && (bytes[1] == 0x15 || bytes[1] == 0x25);
    const size_t length = is_through_memory ? 6 : 5;
    int32_t distance;

    if (!is_through_memory && bytes[0] != 0xe8 && bytes[0] != 0xe9)
        return (struct branch){0, false};
    memcpy(&distance, bytes + length - sizeof distance, sizeof distance);
    return (struct branch){address + length + (uint64_t)(int64_t)distance, is_through_memory};
}

/* The jump that an entry of the PLT begins with, or none. */
static inline struct branch decode_jump_stub(const unsigned char *bytes, uint64_t address)
{
    size_t at = memcmp(bytes, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;

    at += bytes[at] == 0xf2;
    return bytes[at] == 0xff && bytes[at + 1] == 0x25 ? decode_branch(bytes + at, address + at)
                                                      : (struct branch){0, false};
}

#endif
