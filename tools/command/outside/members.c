#include "members.h"

#include "../common.h"
#include "../recording/debug_info.h"
#include "../render/names.h"

#include <dwarf.h>
#include <inttypes.h>
#include <stdlib.h>

#define FRAMES_TO_ASK 8
#define MOST_NESTING  32 /* debug information is untrusted, and may go in circles */

/* ---- The variable ---- */

struct variable {
    const char *symbol;
    uint64_t address; /* as the debug information has it */
};

static bool is_variable(Dwarf_Die *die, struct variable wanted)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *location = NULL;
    Dwarf_Addr address = 0;
    size_t length = 0;

    if (dwarf_hasattr(die, DW_AT_declaration)) {
        const char *name = dwarf_formstring(dwarf_attr(die, DW_AT_linkage_name, &attribute));
        name = name ? name : dwarf_diename(die);
        return name && strcmp(name, wanted.symbol) == 0;
    }
    if (!dwarf_attr(die, DW_AT_location, &attribute) ||
        dwarf_getlocation(&attribute, &location, &length) != 0 || length != 1)
        return false;
    if (location->atom == DW_OP_addr)
        return location->number == wanted.address;
    return location->atom == DW_OP_addrx &&
           dwarf_getlocation_attr(&attribute, location, &attribute) == 0 &&
           dwarf_formaddr(&attribute, &address) == 0 && address == wanted.address;
}

static bool find_variable(Dwarf_Die *unit, struct variable wanted, Dwarf_Die *found)
{
    struct walk walk;

    for (Dwarf_Die *die = begin_walk(&walk, unit); die;) {
        const int tag = dwarf_tag(die);

        if (tag == DW_TAG_variable && is_variable(die, wanted)) {
            *found = *die;
            return true;
        }
        die = walk_on(&walk, tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
                                 tag == DW_TAG_lexical_block);
    }
    return false;
}

/* ---- The way into it ---- */

struct part {
    Dwarf_Die type;
    uint64_t offset; /* of the lock in it */
};

static bool read_type(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
           dwarf_peel_type(type, type) == 0;
}

static uint64_t size_of(Dwarf_Die *type)
{
    Dwarf_Word size = 0;
    return dwarf_aggregate_size(type, &size) == 0 ? size : 0;
}

static uint64_t length_of(Dwarf_Die *dimension)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;

    if (dwarf_formudata(dwarf_attr(dimension, DW_AT_count, &attribute), &number) == 0)
        return number;
    return dwarf_formudata(dwarf_attr(dimension, DW_AT_upper_bound, &attribute), &number) == 0
               ? number + 1
               : 0;
}

/* The first dimension's length is not needed, and a declaration may lack it. */
static bool enter_array(struct part *part, FILE *name)
{
    uint64_t strides[MOST_NESTING];
    size_t count = 0;
    Dwarf_Die dimension;
    Dwarf_Die element;

    if (!read_type(&part->type, &element))
        return false;
    for (int end = dwarf_child(&part->type, &dimension); !end && count < MOST_NESTING;
         end = dwarf_siblingof(&dimension, &dimension)) {
        for (size_t i = 0; i < count; i++)
            strides[i] *= length_of(&dimension);
        strides[count++] = size_of(&element);
    }
    for (size_t i = 0; i < count; i++) {
        if (!strides[i])
            return false;
        fprintf(name, "[%" PRIu64 "]", part->offset / strides[i]);
        part->offset %= strides[i];
    }
    part->type = element;
    return true;
}

/* The members of a library's types, such as std::mutex and std::array, are not the program's. */
static bool is_reserved(const char *member)
{
    return strncmp(member, "__", 2) == 0 || strncmp(member, "_M_", 3) == 0 ||
           strcmp(member, "opaque") == 0;
}

static bool enter_member(struct part *part, FILE *name)
{
    Dwarf_Attribute attribute;
    Dwarf_Die member;
    Dwarf_Die type;

    for (int end = dwarf_child(&part->type, &member); !end;
         end = dwarf_siblingof(&member, &member)) {
        const char *own = dwarf_diename(&member);
        Dwarf_Word start = 0;

        if (dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location, &attribute), &start) ||
            !read_type(&member, &type) || part->offset - start >= size_of(&type))
            continue;
        if (own && is_reserved(own) && !strstr(own, "_elems") && part->offset == start) {
            part->offset = 0;
            return false;
        }
        if (own && !is_reserved(own))
            fprintf(name, ".%s", own);
        *part = (struct part){type, part->offset - start};
        return true;
    }
    return false;
}

/* Returns whether the name has reached the lock's first byte. */
static bool write_way_in(Dwarf_Die *variable, uint64_t offset, FILE *name)
{
    struct part part = {.offset = offset};
    bool goes_on = read_type(variable, &part.type);

    for (int depth = 0; goes_on && depth < MOST_NESTING; depth++)
        goes_on = dwarf_tag(&part.type) == DW_TAG_array_type ? enter_array(&part, name)
                                                             : enter_member(&part, name);
    return part.offset == 0;
}

static char *name_within(Dwarf_Die *variable, const char *symbol, uint64_t offset)
{
    char *whole = demangled(symbol);
    char *name = NULL;
    size_t length = 0;
    FILE *stream = open_text(&name, &length);

    /* GCC numbers a function's static variables, as in cache.0. */
    fprintf(stream, "%.*s", (int)strcspn(whole, "."), whole);
    free(whole);

    const bool is_exact = write_way_in(variable, offset, stream);
    close_text(stream);
    if (is_exact)
        return name;
    free(name);
    return NULL;
}

char *name_member(const struct target *target, uint64_t address, const struct trace *trace)
{
    const struct image *image = image_at(&target->images, address);
    uint64_t offset = 0;
    const char *symbol = image ? symbol_at(image->module, address, &offset) : NULL;
    const Dwarf_Die *asked = NULL;
    Dwarf_Die variable;

    for (size_t i = 0; symbol && i < trace->depth && i < FRAMES_TO_ASK; i++) {
        Dwarf_Addr bias = 0;
        Dwarf_Die *unit = image_at(&target->images, trace->frames[i]) == image
                              ? find_unit(image->module, trace->frames[i], &bias)
                              : NULL;

        if (unit && unit != asked &&
            find_variable(unit, (struct variable){symbol, address - offset - bias}, &variable))
            return name_within(&variable, symbol, offset);
        asked = unit ? unit : asked;
    }
    return NULL;
}
