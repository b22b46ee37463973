#include "target.h"

#include "../common.h"
#include "../recording/debug_info.h"
#include "base/arithmetic.h"

#include <dwarf.h>
#include <inttypes.h>
#include <search.h>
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

/* ---- Symbols ---- */

struct symbol {
    uint64_t address; /* first, as the key */
    uint64_t start;
    const char *name;
};

static int by_address(const void *first, const void *second)
{
    const uint64_t a = *(const uint64_t *)first;
    const uint64_t b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

/* libdw searches the whole table each time. */
static const struct symbol *look_up(struct target *target, uint64_t address)
{
    struct symbol *const *known = tfind(&address, &target->symbols, by_address);
    if (known)
        return *known;

    const struct image *image = image_at(&target->images, address);
    struct symbol *symbol = allocate(1, sizeof *symbol);
    uint64_t within = 0;
    const char *name = image ? symbol_at(image->module, address, &within) : NULL;

    *symbol = (struct symbol){address, address - within, name ? name : ""};
    if (!tsearch(symbol, &target->symbols, by_address))
        fail("out of memory");
    return symbol;
}

const char *function_at(struct target *target, uint64_t address)
{
    return look_up(target, address)->name;
}

/* ---- libdwfl's unwinder, on a capture ---- */

struct unwinding {
    struct target *target;
    const struct capture *capture;
    struct trace *trace;
    uint64_t frame_pointer; /* a supposed one, or 0 */
    uint64_t highest_read;
    bool is_attached;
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

/* Whether the call that returns to `caller` can have led to the code at `address`. */
static bool may_have_called(struct target *target, uint64_t caller, uint64_t address)
{
    const struct mapping *mapping = mapping_at(&target->space, caller);
    const struct symbol *symbol = look_up(target, address);
    unsigned char code[8];
    uint64_t callee = 0;

    if (!mapping || !mapping->may_execute ||
        !read_memory(&target->space, caller - sizeof code, code, sizeof code) ||
        !decode_call(code, caller, &callee))
        return false;
    if (!callee || (*symbol->name ? callee == symbol->start : address - callee < LONGEST_FUNCTION))
        return true;
    return image_at(&target->images, caller) != image_at(&target->images, address) &&
           read_memory(&target->space, callee, code, sizeof code) && is_jump_stub(code);
}

static bool is_whole(struct target *target, const struct trace *trace)
{
    const uint64_t last = trace->frames[trace->depth - 1];
    return trace->depth == DEEPEST_STACK || !needs_frame_pointer(target, last);
}

/*
 * The frame pointer points just below a return address. Old ones lie about in variables that were
 * never set, so one counts only if each call fits and the stack then unwinds to its end.
 */
static void search_for_frame_pointer(struct unwinding *self, struct trace *trace)
{
    const struct capture *capture = self->capture;
    const uint64_t top = capture->call.stack_pointer;
    const uint64_t stuck_at = trace->frames[trace->depth - 1];
    struct trace attempt = {.needs_registers = true};

    for (uint64_t i = (self->highest_read - top + WORD) / WORD; i < capture->stack_size / WORD - 1;
         i++) {
        if ((top + i * WORD) % (2 * WORD) != 0 ||
            !may_have_called(self->target, capture->stack[i + 1], stuck_at))
            continue;
        walk(self, &attempt, top + i * WORD);
        if (attempt.depth > trace->depth && is_whole(self->target, &attempt)) {
            *trace = attempt;
            return;
        }
    }
}

void unwind(struct target *target, const struct capture *capture, struct trace *trace)
{
    target->unwinding->capture = capture;
    walk(target->unwinding, trace, 0);
    trace->needs_registers = !capture->has_registers && !is_whole(target, trace);
    if (trace->needs_registers && capture->stack_size >= WORD &&
        image_at(&target->images, trace->frames[trace->depth - 1]))
        search_for_frame_pointer(target->unwinding, trace);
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
    target->unwinding = allocate(1, sizeof *target->unwinding);
    target->unwinding->target = target;
    target->unwinding->is_attached =
        dwfl_attach_state(target->images.session, own_program(), 1, &callbacks, target->unwinding);
}

void close_target(struct target *target)
{
    tdestroy(target->symbols, free);
    json_decref(target->frames);
    free_images(&target->images);
    free(target->unwinding);
    close_space(&target->space);
}
