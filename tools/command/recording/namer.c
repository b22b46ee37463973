#include "namer.h"

#include "../common.h"
#include "../render/fields.h"
#include "../render/names.h"

#include <search.h>
#include <stdlib.h>

struct namer {
    void *calls; /* a tree of struct named_call */
    Dwfl_Module *modules[MODULE_RECORDS];
    bool has_tried[MODULE_RECORDS];
};

struct namer *new_namer(void)
{
    return allocate(1, sizeof(struct namer));
}

static void free_call(void *call)
{
    json_decref(((struct named_call *)call)->frames);
    json_decref(((struct named_call *)call)->callee_frame);
    free(call);
}

void free_namer(struct namer *namer)
{
    tdestroy(namer->calls, free_call);
    free(namer);
}

static Dwfl_Module *module_of(struct namer *namer, const struct recording *recording, place_t place)
{
    const uint32_t index = module_at(place);

    if (index && !namer->has_tried[index]) {
        namer->modules[index] = open_module(&recording->modules[index]);
        namer->has_tried[index] = true;
    }
    return namer->modules[index];
}

json_t *name_place(const struct recording *recording, place_t place)
{
    return json_pack("{so so}", "module", new_text(recording->modules[module_at(place)].path),
                     "offset", new_address(module_at(place) ? offset_at(place) : 0));
}

static json_t *new_name(const char *symbol)
{
    char *name = demangled(symbol ? symbol : "");
    json_t *text = new_text(name);

    free(name);
    return text;
}

static json_t *new_frame(const struct source_frame *frame)
{
    const bool has_line = frame->file && frame->line > 0;
    return json_pack("{so so so}", "function", new_name(frame->function), "file",
                     new_text(has_line ? frame->file : ""), "line",
                     has_line ? json_integer(frame->line) : json_null());
}

static int by_place(const void *first, const void *second)
{
    const place_t a = *(const place_t *)first;
    const place_t b = *(const place_t *)second;
    return (a > b) - (a < b);
}

const struct named_call *call_at(struct namer *namer, const struct recording *recording,
                                 place_t place)
{
    struct named_call *const *known = tfind(&place, &namer->calls, by_place);
    if (known)
        return *known;

    const struct call call = describe_call(module_of(namer, recording, place), offset_at(place));
    struct named_call *named = allocate(1, sizeof *named);

    *named =
        (struct named_call){place, json_array(), NULL, call.caller, call.callee, call.function};
    for (size_t i = 0; i < call.depth; i++) {
        json_t *frame = new_frame(&call.frames[i]);
        json_object_update_new(frame, name_place(recording, place));
        if (!module_at(place))
            json_object_set_new(frame, "address", new_address(place));
        if (i < call.depth - 1)
            json_object_set_new(frame, "inlined", json_true());
        json_array_append_new(named->frames, frame);
    }
    if (call.callee)
        named->callee_frame = new_frame(&call.callee_frame);
    if (!tsearch(named, &namer->calls, by_place))
        fail("out of memory");
    return named;
}

static json_t *function_of(const struct named_call *call)
{
    return json_object_get(json_array_get(call->frames, json_array_size(call->frames) - 1),
                           "function");
}

json_t *name_function(struct namer *namer, const struct recording *recording, place_t place)
{
    return json_incref(function_of(call_at(namer, recording, place)));
}

json_t *name_variable(struct namer *namer, const struct recording *recording, place_t place,
                      uint64_t *offset_in_variable)
{
    return new_name(
        symbol_at(module_of(namer, recording, place), offset_at(place), offset_in_variable));
}

json_t *name_stack(struct namer *namer, const struct recording *recording,
                   const struct stack_record *stack)
{
    json_t *frames = json_array();

    for (uint32_t i = 0; i < stack->depth; i++)
        json_array_extend(frames, call_at(namer, recording, stack->frames[i])->frames);
    return frames;
}
