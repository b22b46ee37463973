#include "unwind.h"

#include "frame_rules.h"
#include "modules.h"
#include "profile/format/shared.h"
#include "readable.h"

#define CACHE_BITS 12

/* How far the call site can be from here. */
#define MOST_OWN_FRAMES 12

struct registers {
    uintptr_t call; /* the last byte of one, since a return address may lie in the next function */
    uintptr_t stack;
    uintptr_t frame; /* 0 if unknown */
};

union packed_rule {
    struct frame_rule rule;
    uint64_t word;
};

/* Threads that write one entry at once leave a seal that matches no place. */
static struct cached_rule {
    uint64_t word;
    uint64_t seal;
} cache[1 << CACHE_BITS];

static struct frame_rule rule_for(const struct module *module, uintptr_t call)
{
    const uint64_t key = mixed(0, place_in(module, call));
    struct cached_rule *cached = &cache[key >> (64 - CACHE_BITS)];
    union packed_rule packed = {.word = LOAD(cached->word)};

    if (UNLIKELY((LOAD(cached->seal) ^ packed.word) != key)) {
        packed.rule = spk_frame_rule(module->frame_table, call);
        STORE(cached->word, packed.word);
        STORE(cached->seal, packed.word ^ key);
    }
    return packed.rule;
}

/* A return address may carry a signature in its top bits. */
static uintptr_t call_before(uintptr_t return_address)
{
#ifdef __aarch64__
    register uintptr_t link __asm__("x30") = return_address;
    __asm__("hint 7" : "+r"(link)); /* xpaclri, which older CPUs skip */
    return_address = link;
#endif
    return return_address - 1;
}

/* Moves to the caller's frame. */
static bool step(struct registers *now, struct frame_rule rule, struct readable *stack)
{
    uintptr_t bases[8] = {[BASE_STACK] = now->stack, [BASE_FRAME] = now->frame};
    uintptr_t cfa = bases[rule.cfa_base] + (uintptr_t)rule.cfa_offset;
    uintptr_t returns_to = 0;

    if (!bases[rule.cfa_base] || (rule.cfa_is_stored && !read_word(stack, cfa, &cfa)))
        return false;
    bases[BASE_CFA] = cfa;
    /* Only a signal's handler can run on another stack than its caller. */
    if (!bases[rule.return_base] || (cfa <= now->stack && !rule.is_signal) ||
        !read_word(stack, bases[rule.return_base] + (uintptr_t)rule.return_offset, &returns_to))
        return false;
    if (rule.frame_base != BASE_UNCHANGED &&
        (!bases[rule.frame_base] ||
         !read_word(stack, bases[rule.frame_base] + (uintptr_t)rule.frame_offset, &now->frame)))
        now->frame = 0;
    now->call = call_before(returns_to) + rule.is_signal;
    now->stack = cfa;
    return returns_to != 0;
}

/* The caller's registers, as they are at this call. */
static OUT_OF_LINE void read_registers(struct registers *registers)
{
    const uintptr_t *own_frame = __builtin_frame_address(0);

    registers->call = call_before((uintptr_t)CALL_SITE());
#if defined(__x86_64__) || defined(__i386__)
    registers->stack = (uintptr_t)(own_frame + 2);
#else
    registers->stack = (uintptr_t)__builtin_dwarf_cfa();
#endif
#ifdef __riscv
    registers->frame = own_frame[-2];
#else
    registers->frame = own_frame[0];
#endif
}

uint32_t spk_unwind(const void *call_site, place_t *frames, uint32_t most)
{
    const uintptr_t first = call_before((uintptr_t)call_site);
    const struct module *module = NULL;
    struct registers now;
    uint32_t depth = 0;

    read_registers(&now);
    struct readable stack = spk_readable_stack(now.stack);
    for (unsigned steps = 0; most > 1 && (depth > 0 || steps < MOST_OWN_FRAMES); steps++) {
        if (!module || !module_holds(module, now.call))
            module = spk_module_note(now.call);
        if (!module)
            break;
        if (depth > 0 || now.call == first)
            frames[depth++] = place_in(module, now.call);
        if (depth == most || !step(&now, rule_for(module, now.call), &stack))
            break;
    }
    if (depth == 0)
        frames[depth++] = place_in(spk_module_note(first), first);
    return depth;
}
