#include "debug_info.h"

#include "../common.h"
#include "../render/names.h"
#include "module_files.h"
#include "profile/format/cells.h"

#include <dwarf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

Dwfl_Module *open_module(const struct module_record *record)
{
    static const Dwfl_Callbacks callbacks = {
        .find_elf = dwfl_build_id_find_elf,
        .find_debuginfo = dwfl_standard_find_debuginfo,
        .section_address = dwfl_offline_section_address,
    };
    const int fd = fcntl(module_file(record), F_DUPFD_CLOEXEC, 0);

    if (fd < 0)
        return NULL;
    /* A session for each, so that every module can lie at the addresses that its file gives. */
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *module = dwfl_report_elf(session, record->path, record->path, fd, 0, true);
    if (module && dwfl_report_end(session, NULL, NULL) == 0)
        return module;
    if (!module)
        (void)close(fd);
    dwfl_end(session);
    return NULL;
}

const char *symbol_at(Dwfl_Module *module, uint64_t offset, uint64_t *offset_in_symbol)
{
    GElf_Sym symbol;
    GElf_Off within = 0;
    const char *name =
        module ? dwfl_module_addrinfo(module, offset, &within, &symbol, NULL, NULL, NULL) : NULL;

    /* libdw would settle for a label that merely comes before the address. */
    if (!name || within >= symbol.st_size)
        return NULL;
    *offset_in_symbol = within;
    return name;
}

/* ---- Scopes ---- */

struct scopes {
    Dwarf_Die dies[MOST_SCOPES]; /* the function, and then ever smaller parts of it */
    size_t count;
};

/* Clang leaves out the table of addresses by which libdw finds a unit. */
Dwarf_Die *find_unit(Dwfl_Module *module, uint64_t offset, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(module, offset, bias);

    if (unit && dwarf_haspc(unit, offset - *bias) > 0)
        return unit;
    for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
        if (dwarf_haspc(unit, offset - *bias) > 0)
            break;
    return unit;
}

Dwarf_Die *begin_walk(struct walk *walk, Dwarf_Die *root)
{
    walk->depth = dwarf_child(root, walk->path) == 0;
    return walk->depth ? walk->path : NULL;
}

Dwarf_Die *walk_on(struct walk *walk, bool descends)
{
    Dwarf_Die *path = walk->path;

    if (descends && walk->depth < MOST_SCOPES &&
        dwarf_child(&path[walk->depth - 1], &path[walk->depth]) == 0)
        return &path[walk->depth++];
    while (walk->depth > 0 && dwarf_siblingof(&path[walk->depth - 1], &path[walk->depth - 1]) != 0)
        walk->depth--;
    return walk->depth ? &path[walk->depth - 1] : NULL;
}

/*
 * dwarf_getscopes() misses functions in namespaces and local classes, and those that were inlined
 * across files. Looking inside functions and classes is slow, and so is left to a second pass.
 */
static bool find_function(Dwarf_Die *unit, Dwarf_Addr address, Dwarf_Die *found)
{
    struct walk walk;

    for (int pass = 0; pass < 2; pass++) {
        for (Dwarf_Die *die = begin_walk(&walk, unit); die;
             die = walk_on(&walk, pass > 0 || dwarf_tag(die) == DW_TAG_namespace)) {
            if (dwarf_tag(die) == DW_TAG_subprogram && dwarf_haspc(die, address) > 0) {
                *found = *die;
                return true;
            }
        }
    }
    return false;
}

static bool find_part(Dwarf_Die *scope, Dwarf_Addr address, Dwarf_Die *part)
{
    for (int end = dwarf_child(scope, part); !end; end = dwarf_siblingof(part, part))
        if (dwarf_haspc(part, address) > 0)
            return true;
    return false;
}

static void find_scopes(struct scopes *scopes, Dwarf_Die *unit, Dwarf_Addr address)
{
    Dwarf_Die *dies = scopes->dies;

    scopes->count = find_function(unit, address, dies);
    while (scopes->count > 0 && scopes->count < MOST_SCOPES &&
           find_part(&dies[scopes->count - 1], address, &dies[scopes->count]))
        scopes->count++;
}

/* ---- Frames ---- */

static const char *linkage_name(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
}

/* As dwarf_decl_file(), which aborts on split DWARF in elfutils 0.188. */
static const char *file_of(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index = 0;
    Dwarf_Files *files = NULL;
    Dwarf_Die unit;

    if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return dwarf_filesrc(files, (size_t)index, NULL, NULL);
}

/* Clang and GCC say where a lambda is in different entries. */
static char *name_of_lambda(Dwarf_Die *type, Dwarf_Die *function)
{
    Dwarf_Die *placed = file_of(type) ? type : function;
    const char *file = file_of(placed);
    int line = 0;
    int column = 0;

    if (!file || dwarf_decl_line(placed, &line) != 0)
        return formatted("{lambda}");
    (void)dwarf_decl_column(placed, &column);
    return formatted("{lambda at %s:%d:%d}", spk_base_name(file), line, column);
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute link;

    for (int steps = 0; steps < 4 && (dwarf_attr(&die, DW_AT_abstract_origin, &link) ||
                                      dwarf_attr(&die, DW_AT_specification, &link));
         steps++)
        (void)dwarf_formref_die(&link, &die);
    return die;
}

static bool is_class(Dwarf_Die *die)
{
    return dwarf_tag(die) == DW_TAG_class_type || dwarf_tag(die) == DW_TAG_structure_type;
}

/* A C++ function that is private to its file has only its own name, such as "operator()". */
static const char *qualified_name(Dwarf_Die *die)
{
    Dwarf_Die function = declaration_of(*die);
    Dwarf_Die *scopes = NULL; /* the function, and what lies around it */
    const int count = dwarf_getscopes_die(&function, &scopes);
    char *name = formatted("%s", dwarf_diename(die));

    for (int i = 1; i < count - 1; i++) {
        const char *own = dwarf_diename(&scopes[i]);
        const bool is_lambda = is_class(&scopes[i]) && (!own || *own == '<' || *own == '.');
        char *scope =
            is_lambda ? name_of_lambda(&scopes[i], &function) : formatted("%s", own ? own : "");
        char *inner = name;

        if (*scope)
            name = is_lambda && strncmp(inner, "operator()", 10) == 0
                       ? formatted("%s", scope)
                       : formatted("%s::%s", scope, inner);
        free(name == inner ? NULL : inner);
        free(scope);
    }
    free(scopes);
    return name;
}

static const char *name_of(Dwarf_Die *die)
{
    Dwarf_Die unit;
    const char *plain = dwarf_diename(die);

    if (linkage_name(die) || !plain)
        return linkage_name(die);
    const int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : 0;
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 ||
                   language == DW_LANG_C_plus_plus_14
               ? qualified_name(die)
               : plain;
}

static Dwarf_Word number_in(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

/* Where an inlined function was called. */
static struct source_frame call_of(Dwarf_Die *unit, Dwarf_Die *inlined)
{
    struct source_frame frame = {.line = (int)number_in(inlined, DW_AT_call_line)};
    Dwarf_Files *files = NULL;

    if (dwarf_getsrcfiles(unit, &files, NULL) == 0)
        frame.file = dwarf_filesrc(files, (size_t)number_in(inlined, DW_AT_call_file), NULL, NULL);
    return frame;
}

/* DWARF 5 and the GNU extension before it have different names for the same things. */
static bool is_direct_call(Dwarf_Die *die, Dwarf_Die *callee, Dwarf_Addr *returns_to)
{
    const bool is_standard = dwarf_tag(die) == DW_TAG_call_site;
    Dwarf_Attribute attribute;

    return (is_standard || dwarf_tag(die) == DW_TAG_GNU_call_site) &&
           dwarf_attr(die, is_standard ? DW_AT_call_return_pc : DW_AT_low_pc, &attribute) &&
           dwarf_formaddr(&attribute, returns_to) == 0 &&
           dwarf_attr(die, is_standard ? DW_AT_call_origin : DW_AT_abstract_origin, &attribute) &&
           dwarf_formref_die(&attribute, callee);
}

static void find_callee(struct call *call, Dwarf_Die *scope, Dwarf_Addr address)
{
    Dwarf_Die die;
    Dwarf_Die callee;
    Dwarf_Addr returns_to = 0;

    for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die)) {
        if (!is_direct_call(&die, &callee, &returns_to) || returns_to != address + 1)
            continue;
        call->callee = dwarf_diename(&callee);
        call->callee_frame.function = name_of(&callee);
        if (!dwarf_hasattr(&callee, DW_AT_declaration) &&
            dwarf_decl_line(&callee, &call->callee_frame.line) == 0)
            call->callee_frame.file = file_of(&callee);
    }
}

static void describe_scopes(struct call *call, Dwarf_Die *unit, Dwarf_Addr address)
{
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    struct scopes scopes;
    Dwarf_Die split = {0};
    uint8_t type = 0;

    /* With -gsplit-dwarf, all but the lines are in a file of their own. */
    if (dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) != 0 ||
        type != DW_UT_skeleton || !split.cu)
        split = *unit;
    if (line && dwarf_lineno(line, &call->frames[0].line) == 0)
        call->frames[0].file = dwarf_linesrc(line, NULL, NULL);
    find_scopes(&scopes, &split, address);
    for (size_t i = scopes.count; i-- > 0;) {
        Dwarf_Die *scope = &scopes.dies[i];

        find_callee(call, scope, address);
        if (dwarf_tag(scope) == DW_TAG_inlined_subroutine) {
            /* Of too many, the outermost are lost, but the last frame's line stays right. */
            call->frames[call->depth - 1].function = name_of(scope);
            call->depth += call->depth < MOST_INLINED;
            call->frames[call->depth - 1] = call_of(unit, scope);
        }
    }
    if (scopes.count > 0) {
        call->function = scopes.dies[0];
        call->caller = dwarf_diename(&scopes.dies[0]);
        call->frames[call->depth - 1].function = name_of(&scopes.dies[0]);
    }
}

struct call describe_call(Dwfl_Module *module, uint64_t offset)
{
    struct call call = {.depth = 1};
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = module ? find_unit(module, offset, &bias) : NULL;
    uint64_t within = 0;
    const char *symbol = symbol_at(module, offset, &within);

    if (unit)
        describe_scopes(&call, unit, offset - bias);

    /* Of a C++ function that is private to its file, only the symbol has the whole name. */
    const char **function = &call.frames[call.depth - 1].function;
    if (symbol && (!*function || (is_mangled(symbol) && !is_mangled(*function) &&
                                  !strstr(*function, "{lambda at "))))
        *function = symbol;
    return call;
}

bool calls_directly(Dwarf_Die function, const char *name)
{
    struct walk walk;
    Dwarf_Die callee;
    Dwarf_Addr returns_to = 0;

    for (Dwarf_Die *die = begin_walk(&walk, &function); die; die = walk_on(&walk, true))
        if (is_direct_call(die, &callee, &returns_to) && dwarf_diename(&callee) &&
            strcmp(dwarf_diename(&callee), name) == 0)
            return true;
    return false;
}
