#include "target.h"

#include "../common.h"
#include "base/arithmetic.h"
#include "symbols.h"

#include <dwarf.h>
#include <inttypes.h>
#include <stdlib.h>

#define WORD sizeof(uint64_t)

/* Without a symbol, a function is taken to begin no further back than this. */
#define LONGEST_FUNCTION 65536

/* ---- Captures ---- */

void set_registers(struct capture *capture, const struct user_regs_struct *registers)
{
    capture->call = interrupted_call(registers);
    capture->has_registers = true;
    unpack_registers(registers, capture->registers);
}

void copy_stack(struct capture *capture, const struct space *space)
{
    const uint64_t top = capture->call.stack_pointer;
    const struct mapping *mapping = mapping_at(space, top);

    capture->stack_size =
        read_some(space, top, capture->stack,
                  min_u64(COPIED_STACK_BYTES, mapping ? mapping->end - top : NEVER));
}

const char *function_at(struct target *target, uint64_t address)
{
    return find_symbol(image_at(&target->images, address), address).name;
}

/* ---- libdwfl's unwinder, on a capture ---- */

struct unwinding {
    struct target *target;
    const struct capture *capture;
    struct trace *trace;
    uint64_t frame_pointer; /* a supposed one, or 0 */
    uint64_t highest_read;
    bool is_attached;
    json_t *distances; /* from the stack pointer to the frame pointer, by the frames in between */
};

static pid_t no_next_thread(Dwfl *session, void *unwinding, void **thread)
{
    (void)session, (void)unwinding, (void)thread;
    return 0;
}

static bool get_thread(Dwfl *session, pid_t id, void *unwinding, void **thread)
{
    (void)session, (void)id;
    *thread = unwinding;
    return true;
}

static bool read_word(Dwfl *session, Dwarf_Addr address, Dwarf_Word *word, void *unwinding)
{
    struct unwinding *self = unwinding;
    const uint64_t at = address - self->capture->call.stack_pointer;

    (void)session;
    self->highest_read = max_u64(self->highest_read, address);
    if (at >= self->capture->stack_size || at + WORD > self->capture->stack_size)
        return read_memory(&self->target->space, address, word, WORD);
    memcpy(word, (const char *)self->capture->stack + at, WORD);
    return true;
}

static bool set_first_frame(Dwfl_Thread *thread, void *unwinding)
{
    const struct unwinding *self = unwinding;
    const struct capture *capture = self->capture;

    dwfl_thread_state_register_pc(thread, capture->call.program_counter);
    if (capture->has_registers)
        return dwfl_thread_state_registers(thread, 0, REGISTERS, capture->registers);
    return dwfl_thread_state_registers(thread, STACK_POINTER, 1, &capture->call.stack_pointer) &&
           (!self->frame_pointer ||
            dwfl_thread_state_registers(thread, FRAME_POINTER, 1, &self->frame_pointer));
}

static int add_frame(Dwfl_Frame *frame, void *unwinding)
{
    struct trace *trace = ((struct unwinding *)unwinding)->trace;
    Dwarf_Addr address = 0;
    bool is_innermost = false;

    if (!dwfl_frame_pc(frame, &address, &is_innermost) || !address)
        return DWARF_CB_ABORT;
    trace->frames[trace->depth++] = is_innermost ? address : address - 1;
    return trace->depth < DEEPEST_STACK ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static void walk(struct unwinding *self, struct trace *trace, uint64_t frame_pointer)
{
    self->trace = trace;
    self->frame_pointer = frame_pointer;
    self->highest_read = self->capture->call.stack_pointer - WORD;
    trace->depth = 0;
    if (self->is_attached)
        (void)dwfl_getthread_frames(self->target->images.session, 1, add_frame, self);
    if (trace->depth == 0)
        trace->frames[trace->depth++] = self->capture->call.program_counter;
}

/* ---- Doing without the frame pointer, which /proc does not give ---- */

static bool needs_frame_pointer(const struct target *target, uint64_t address)
{
    const struct image *image = image_at(&target->images, address);
    Dwarf_Addr bias = 0;
    Dwarf_CFI *table = image ? dwfl_module_eh_cfi(image->module, &bias) : NULL;
    Dwarf_Frame *frame = NULL;
    Dwarf_Op *rule = NULL;
    size_t length = 0;

    if (!table || dwarf_cfi_addrframe(table, address - bias, &frame) != 0)
        return true;

    const bool needs = dwarf_frame_cfa(frame, &rule, &length) != 0 || length != 1 ||
                       rule->atom != DW_OP_bregx || rule->number != STACK_POINTER;
    free(frame);
    return needs;
}

enum fit {
    DOES_NOT_FIT,
    MAY_FIT,
    FITS
};

/* Whether the call that returns to `caller` led to the code at `address`. */
static enum fit fit_of_call(struct target *target, uint64_t caller, uint64_t address)
{
    const struct mapping *mapping = mapping_at(&target->space, caller);
    const struct symbol symbol = find_symbol(image_at(&target->images, address), address);
    unsigned char code[8];
    unsigned char stub[JUMP_STUB_BYTES];
    uint64_t callee = 0;

    if (!mapping || !mapping->may_execute ||
        !read_memory(&target->space, caller - sizeof code, code, sizeof code) ||
        !decode_call(code, caller, &callee))
        return DOES_NOT_FIT;
    if (*symbol.name && callee == symbol.start)
        return FITS;
    if (!callee || (!*symbol.name && address - callee < LONGEST_FUNCTION))
        return MAY_FIT;
    return image_at(&target->images, caller) != image_at(&target->images, address) &&
                   read_memory(&target->space, callee, stub, sizeof stub) &&
                   decode_jump_stub(stub, callee).to
               ? MAY_FIT
               : DOES_NOT_FIT;
}

static bool is_whole(struct target *target, const struct trace *trace)
{
    const uint64_t last = trace->frames[trace->depth - 1];
    return trace->depth == DEEPEST_STACK || !needs_frame_pointer(target, last);
}

/* Completes the trace, if the stack unwinds to its end from this frame pointer. */
static bool try_frame_pointer(struct unwinding *self, struct trace *trace, uint64_t frame_pointer)
{
    struct trace attempt = {.needs_registers = trace->needs_registers};

    walk(self, &attempt, frame_pointer);
    if (attempt.depth <= trace->depth || !is_whole(self->target, &attempt))
        return false;
    *trace = attempt;
    return true;
}

/*
 * The frame pointer points just below a return address. Old ones lie about in variables that were
 * never set, so the call must fit, and one that surely does is preferred.
 */
static void search_for_frame_pointer(struct unwinding *self, struct trace *trace, uint64_t lowest)
{
    const struct capture *capture = self->capture;
    const uint64_t top = capture->call.stack_pointer;
    const uint64_t stuck_at = trace->frames[trace->depth - 1];

    for (enum fit wanted = FITS; wanted != DOES_NOT_FIT; wanted--)
        for (uint64_t i = (lowest - top) / WORD; i < capture->stack_size / WORD - 1; i++)
            if ((top + i * WORD) % (2 * WORD) == 0 &&
                fit_of_call(self->target, capture->stack[i + 1], stuck_at) == wanted &&
                try_frame_pointer(self, trace, top + i * WORD))
                return;
}

void unwind(struct target *target, const struct capture *capture, struct trace *trace)
{
    struct unwinding *self = target->unwinding;

    self->capture = capture;
    walk(self, trace, 0);
    trace->needs_registers = !capture->has_registers && !is_whole(target, trace);
    if (!trace->needs_registers)
        return;

    const uint64_t lowest = self->highest_read + WORD;
    char *key = key_of_trace(0, trace);
    const json_t *distance = json_object_get(self->distances, key);

    free(key);
    trace->needs_registers = !distance;
    if (distance &&
        try_frame_pointer(self, trace,
                          capture->call.stack_pointer + (uint64_t)json_integer_value(distance)))
        return;
    if (capture->stack_size >= WORD && image_at(&target->images, trace->frames[trace->depth - 1]))
        search_for_frame_pointer(self, trace, lowest);
}

void learn_frame_pointer(struct target *target, struct capture *capture)
{
    const uint64_t distance = capture->registers[FRAME_POINTER] - capture->call.stack_pointer;
    struct trace trace;

    target->unwinding->capture = capture;
    capture->has_registers = false;
    walk(target->unwinding, &trace, 0);
    capture->has_registers = true;

    char *key = key_of_trace(0, &trace);
    json_object_set_new(target->unwinding->distances, key, json_integer((json_int_t)distance));
    free(key);
}

char *key_of_trace(uint64_t prefix, const struct trace *trace)
{
    char *key = NULL;
    size_t length = 0;
    FILE *stream = open_text(&key, &length);

    fprintf(stream, "%" PRIx64, prefix);
    for (size_t i = 0; i < trace->depth; i++)
        fprintf(stream, " %" PRIx64, trace->frames[i]);
    close_text(stream);
    return key;
}

/* ---- The target ---- */

/* libdwfl takes the CPU from a file. The target's own may all be missing, so it gets ours. */
static Elf *own_program(void)
{
    static Elf *program;

    if (!program)
        program = elf_begin(open_regular_file("/proc/self/exe"), ELF_C_READ_MMAP, NULL);
    return program;
}

void prepare_target(struct target *target)
{
    static const Dwfl_Thread_Callbacks callbacks = {.next_thread = no_next_thread,
                                                    .get_thread = get_thread,
                                                    .memory_read = read_word,
                                                    .set_initial_registers = set_first_frame};

    find_images(&target->images, &target->space);
    if (target->unwinding)
        return;
    target->frames = json_object();
    target->lock_calls = json_object();
    target->unwinding = allocate(1, sizeof *target->unwinding);
    target->unwinding->target = target;
    target->unwinding->distances = json_object();
    target->unwinding->is_attached =
        dwfl_attach_state(target->images.session, own_program(), 1, &callbacks, target->unwinding);
}

void close_target(struct target *target)
{
    json_decref(target->frames);
    json_decref(target->lock_calls);
    free_images(&target->images);
    json_decref(target->unwinding ? target->unwinding->distances : NULL);
    free(target->unwinding);
    close_space(&target->space);
}
