/* A process that is looked at from outside, alive or in a core file, and its threads' stacks. */
#ifndef SPK_COMMAND_TARGET_H
#define SPK_COMMAND_TARGET_H

#include "images.h"
#include "machine.h"

#include <jansson.h>

#define COPIED_STACK_BYTES 32768
#define DEEPEST_STACK      128

/* A thread at one moment. */
struct capture {
    struct system_call call;
    bool has_registers; /* if not, `call` has the only two that are known */
    uint64_t registers[REGISTERS];
    size_t stack_size;
    uint64_t stack[COPIED_STACK_BYTES / sizeof(uint64_t)]; /* from the stack pointer up */
};

/* Innermost first. A caller's address is that of the last byte of its call. */
struct trace {
    uint64_t frames[DEEPEST_STACK];
    size_t depth;
    bool needs_registers; /* it may be incomplete for want of them */
};

struct target {
    struct space space;
    struct images images;
    struct unwinding *unwinding;
    json_t *frames;     /* those that were named, by address */
    json_t *lock_calls; /* those that were found, by function */
};

/* Once its space is open, and again whenever that has new mappings. A target must not move. */
void prepare_target(struct target *target);
void close_target(struct target *target);

void set_registers(struct capture *capture, const struct user_regs_struct *registers);
void copy_stack(struct capture *capture, const struct space *space);

/* What lies beyond the copy is read from the target as it is now. */
void unwind(struct target *target, const struct capture *capture, struct trace *trace);

/* From a capture with registers, so that later ones from the same place can do without. */
void learn_frame_pointer(struct target *target, struct capture *capture);

/* Text that is equal only for equal traces with equal prefixes. To be freed. */
char *key_of_trace(uint64_t prefix, const struct trace *trace);

/* The symbol of the function at an address, or "". */
const char *function_at(struct target *target, uint64_t address);

#endif
