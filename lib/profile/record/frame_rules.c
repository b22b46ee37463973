/* The formats are those of DWARF 5, section 6.4, and of the Linux Standard Base's "Exception
 * Frames". */
#include "frame_rules.h"

#include <stddef.h>
#include <string.h>

#define MOST_REMEMBERED 4

enum encoding {
    ENCODED_WORD = 0x00,
    ENCODED_UNSIGNED_4 = 0x03,
    ENCODED_UNSIGNED_8 = 0x04,
    ENCODED_SIGNED_4 = 0x0b,
    ENCODED_SIGNED_8 = 0x0c,
    ENCODED_SIZE = 0x0f,
    ENCODED_FROM_TABLE = 0x30
};

enum instruction {
    NOP = 0x00,
    ADVANCE_1 = 0x02,
    ADVANCE_2 = 0x03,
    ADVANCE_4 = 0x04,
    OFFSET_EXTENDED = 0x05,
    RESTORE_EXTENDED = 0x06,
    UNDEFINED = 0x07,
    SAME_VALUE = 0x08,
    IN_REGISTER = 0x09,
    REMEMBER_STATE = 0x0a,
    RESTORE_STATE = 0x0b,
    DEF_CFA = 0x0c,
    DEF_CFA_REGISTER = 0x0d,
    DEF_CFA_OFFSET = 0x0e,
    DEF_CFA_EXPRESSION = 0x0f,
    EXPRESSION = 0x10,
    OFFSET_SIGNED = 0x11,
    TOGGLE_SIGNING = 0x2d, /* of AArch64's return address */
    ARGUMENTS_SIZE = 0x2e,
    ADVANCE = 0x40, /* these three have an operand in their low six bits */
    OFFSET = 0x80,
    RESTORE = 0xc0
};

enum operation {
    DEREFERENCE = 0x06,
    FIRST_REGISTER = 0x70
};

struct reader {
    const uint8_t *at;
    const uint8_t *end;
};

struct location {
    enum base base;
    int64_t offset;
};

struct state {
    struct location cfa;
    struct location return_address;
    struct location frame;
    bool cfa_is_stored;
};

/* What a function's entry shares with others. */
struct common {
    uint64_t code_factor;
    int64_t data_factor;
    uint64_t return_column;
    unsigned encoding;
    bool is_signal;
    struct reader instructions;
};

struct machine {
    struct common common;
    struct state now;
    struct state initial;
    struct state remembered[MOST_REMEMBERED];
    size_t depth;
    uint64_t position; /* in the function */
};

/* ---- Numbers. Past its end a reader gives zeroes. ---- */

static size_t size_of(struct reader reader)
{
    return (size_t)(reader.end - reader.at);
}

static struct reader take(struct reader *reader, uint64_t size)
{
    const uint8_t *start = reader->at;

    reader->at = size < size_of(*reader) ? start + size : reader->end;
    return (struct reader){start, reader->at};
}

#define DEFINE_READ(name, type)                                                                    \
    static type name(struct reader *reader)                                                        \
    {                                                                                              \
        const struct reader bytes = take(reader, sizeof(type));                                    \
        type value = 0;                                                                            \
        if (size_of(bytes) == sizeof value)                                                        \
            memcpy(&value, bytes.at, sizeof value);                                                \
        return value;                                                                              \
    }

DEFINE_READ(read_1, uint8_t)
DEFINE_READ(read_2, uint16_t)
DEFINE_READ(read_4, int32_t)
DEFINE_READ(read_8, uint64_t)

static uint64_t read_leb128(struct reader *reader, bool is_signed)
{
    uint64_t value = 0;

    for (unsigned shift = 0; shift < 56; shift += 7) {
        const uint8_t byte = read_1(reader);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return is_signed && (byte & 0x40) ? value | UINT64_MAX << (shift + 7) : value;
    }
    return 0;
}

static uint64_t read_unsigned(struct reader *reader)
{
    return read_leb128(reader, false);
}

static int64_t read_signed(struct reader *reader)
{
    return (int64_t)read_leb128(reader, true);
}

/* As it is stored, without what it is relative to. */
static uint64_t read_encoded(struct reader *reader, unsigned encoding)
{
    const unsigned size = encoding & ENCODED_SIZE;
    const bool is_wide = size == ENCODED_UNSIGNED_8 || size == ENCODED_SIGNED_8 ||
                         (size == ENCODED_WORD && sizeof(void *) == 8);

    return is_wide ? read_8(reader) : (uint32_t)read_4(reader);
}

static struct reader entry_at(const uint8_t *start)
{
    struct reader reader = {start, start + 4};
    const int32_t length = read_4(&reader);

    reader.end += length > 0 ? length : 0;
    return reader;
}

/* ---- Instructions ---- */

static enum base base_in(uint64_t column)
{
    if (column == (uint64_t)STACK_COLUMN)
        return BASE_STACK;
    return column == (uint64_t)FRAME_COLUMN ? BASE_FRAME : BASE_UNKNOWN;
}

static void locate(struct machine *machine, uint64_t column, struct location location)
{
    if (column == machine->common.return_column)
        machine->now.return_address = location;
    else if (base_in(column) == BASE_FRAME)
        machine->now.frame = location;
}

static void locate_in_frame(struct machine *machine, uint64_t column, uint64_t factored)
{
    const uint64_t offset = factored * (uint64_t)machine->common.data_factor;
    locate(machine, column, (struct location){BASE_CFA, (int64_t)offset});
}

static void restore(struct machine *machine, uint64_t column)
{
    const struct state *initial = &machine->initial;
    locate(machine, column,
           base_in(column) == BASE_FRAME ? initial->frame : initial->return_address);
}

/* Signal frames and realigned stacks need a register plus an offset, and perhaps a load. */
static struct location read_expression(struct reader *reader, bool *is_stored)
{
    struct reader expression = take(reader, read_unsigned(reader));
    const enum base base = base_in((uint64_t)read_1(&expression) - FIRST_REGISTER);
    const int64_t offset = read_signed(&expression);

    if (is_stored) {
        *is_stored = expression.at < expression.end && *expression.at == DEREFERENCE;
        expression.at += *is_stored;
    }
    return (struct location){expression.at == expression.end ? base : BASE_UNKNOWN, offset};
}

/* For the instructions that begin with a register. */
static void execute_on(struct machine *machine, unsigned instruction, struct reader *reader)
{
    const uint64_t column = read_unsigned(reader);

    if (instruction == OFFSET_EXTENDED || instruction == OFFSET_SIGNED) {
        locate_in_frame(machine, column, read_leb128(reader, instruction == OFFSET_SIGNED));
    } else if (instruction == RESTORE_EXTENDED) {
        restore(machine, column);
    } else if (instruction == EXPRESSION) {
        locate(machine, column, read_expression(reader, NULL));
    } else if (instruction == DEF_CFA || instruction == DEF_CFA_REGISTER) {
        machine->now.cfa.base = base_in(column);
        machine->now.cfa_is_stored = false;
        if (instruction == DEF_CFA)
            machine->now.cfa.offset = (int64_t)read_unsigned(reader);
    } else {
        if (instruction == IN_REGISTER)
            (void)read_unsigned(reader);
        locate(machine, column,
               (struct location){instruction == SAME_VALUE ? BASE_UNCHANGED : BASE_UNKNOWN, 0});
    }
}

/* Returns false for one that is not known here. */
static bool execute(struct machine *machine, struct reader *reader)
{
    const unsigned byte = read_1(reader);
    const unsigned operand = byte % ADVANCE;
    const uint64_t step = machine->common.code_factor;

    switch (byte < ADVANCE ? byte : byte - operand) {
    case ADVANCE:
        machine->position += step * operand;
        return true;
    case ADVANCE_1:
        machine->position += step * read_1(reader);
        return true;
    case ADVANCE_2:
        machine->position += step * read_2(reader);
        return true;
    case ADVANCE_4:
        machine->position += step * (uint32_t)read_4(reader);
        return true;
    case OFFSET:
        locate_in_frame(machine, operand, read_unsigned(reader));
        return true;
    case RESTORE:
        restore(machine, operand);
        return true;
    case DEF_CFA_OFFSET:
        machine->now.cfa.offset = (int64_t)read_unsigned(reader);
        return true;
    case DEF_CFA_EXPRESSION:
        machine->now.cfa = read_expression(reader, &machine->now.cfa_is_stored);
        return true;
    case REMEMBER_STATE:
        if (machine->depth == MOST_REMEMBERED)
            return false;
        machine->remembered[machine->depth++] = machine->now;
        return true;
    case RESTORE_STATE:
        if (machine->depth == 0)
            return false;
        machine->now = machine->remembered[--machine->depth];
        return true;
    case OFFSET_EXTENDED:
    case OFFSET_SIGNED:
    case RESTORE_EXTENDED:
    case UNDEFINED:
    case SAME_VALUE:
    case IN_REGISTER:
    case EXPRESSION:
    case DEF_CFA:
    case DEF_CFA_REGISTER:
        execute_on(machine, byte, reader);
        return true;
    case ARGUMENTS_SIZE:
        (void)read_unsigned(reader);
        return true;
    default:
        return byte == NOP || byte == TOGGLE_SIGNING;
    }
}

static bool run(struct machine *machine, struct reader instructions, uint64_t position)
{
    while (instructions.at < instructions.end && machine->position <= position)
        if (!execute(machine, &instructions))
            return false;
    return true;
}

/* ---- Entries ---- */

/* Each letter of the augmentation announces one item of its data. */
static bool read_common(struct common *common, struct reader reader)
{
    (void)read_4(&reader);
    const unsigned version = read_1(&reader);
    const uint8_t *letter = reader.at;

    while (read_1(&reader) != 0)
        continue;
    if (reader.at == reader.end || *letter != 'z')
        return false;
    common->code_factor = read_unsigned(&reader);
    common->data_factor = read_signed(&reader);
    common->return_column = version == 1 ? read_1(&reader) : read_unsigned(&reader);

    struct reader data = take(&reader, read_unsigned(&reader));
    while (*++letter) {
        if (*letter == 'R')
            common->encoding = read_1(&data);
        else if (*letter == 'L')
            (void)read_1(&data);
        else if (*letter == 'P')
            (void)read_encoded(&data, read_1(&data));
        common->is_signal |= *letter == 'S';
    }
    common->instructions = reader;
    return true;
}

/* The last function that starts at or before the address. */
static const struct table_row {
    int32_t function; /* both from the table's start */
    int32_t entry;
} * search(const void *table, uintptr_t address)
{
    const struct {
        uint8_t version;
        uint8_t section_encoding;
        uint8_t count_encoding;
        uint8_t row_encoding;
        int32_t section;
        uint32_t count;
        struct table_row rows[];
    } *header = table;
    const struct table_row *found = NULL;

    if (!header || header->version != 1 ||
        (header->section_encoding & ENCODED_SIZE) != ENCODED_SIGNED_4 ||
        header->count_encoding != ENCODED_UNSIGNED_4 ||
        header->row_encoding != (ENCODED_FROM_TABLE | ENCODED_SIGNED_4))
        return NULL;
    for (uint32_t first = 0, end = header->count; first < end;) {
        const uint32_t middle = first + (end - first) / 2;
        if (header->rows[middle].function <= (intptr_t)(address - (uintptr_t)table)) {
            found = &header->rows[middle];
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    return found;
}

/* The base, unless the offset is too large for a field of that many bits. */
static unsigned base_if_near(struct location location, unsigned bits)
{
    const int64_t limit = INT64_C(1) << (bits - 1);
    return location.offset >= -limit && location.offset < limit ? location.base : BASE_UNKNOWN;
}

/* AArch64 saves registers at the bottom of a frame, which in a large one is far from its top. */
static struct location from_nearer_base(struct location location, const struct state *state)
{
    if (location.base != BASE_CFA || state->cfa_is_stored || base_if_near(location, 14) == BASE_CFA)
        return location;
    return (struct location){state->cfa.base,
                             (int64_t)((uint64_t)state->cfa.offset + (uint64_t)location.offset)};
}

#pragma GCC diagnostic ignored "-Wconversion" /* to the rule's fields */

struct frame_rule spk_frame_rule(const void *table, uintptr_t address)
{
    const struct frame_rule none = {0};
    const struct table_row *row = search(table, address);
    struct machine machine = {.now.frame.base = BASE_UNCHANGED};

    if (!row)
        return none;
    const uint64_t position = address - ((uintptr_t)table + (uintptr_t)row->function);
    struct reader entry = entry_at((const uint8_t *)table + row->entry);
    const uint8_t *link = entry.at;

    if (!read_common(&machine.common, entry_at(link - read_4(&entry))))
        return none;
    (void)read_encoded(&entry, machine.common.encoding); /* the start again */
    if (position >= read_encoded(&entry, machine.common.encoding) ||
        !run(&machine, machine.common.instructions, position))
        return none;
    (void)take(&entry, read_unsigned(&entry));
    machine.initial = machine.now;
    if (!run(&machine, entry, position))
        return none;

    const struct state *state = &machine.now;
    const struct location returns_to = from_nearer_base(state->return_address, state);
    const struct location frame = from_nearer_base(state->frame, state);
    return (struct frame_rule){
        .cfa_offset = (int)state->cfa.offset,
        .cfa_base = base_if_near(state->cfa, 24),
        .cfa_is_stored = state->cfa_is_stored,
        .is_signal = machine.common.is_signal,
        .return_base = base_if_near(returns_to, 14),
        .return_offset = (int)returns_to.offset,
        .frame_base = base_if_near(frame, 15),
        .frame_offset = (int)frame.offset,
    };
}
