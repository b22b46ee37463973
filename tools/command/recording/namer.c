#include "namer.h"

#include "../common.h"
#include "../render/fields.h"
#include "../render/names.h"

#include <search.h>
#include <stdlib.h>

struct namer {
    void *calls;     /* a tree of struct named_call */
    void *variables; /* and one of struct named_variable */
    Dwfl_Module *modules[MODULE_RECORDS];
    bool has_tried[MODULE_RECORDS];
    const char *being_read;
    pthread_mutex_t guard;
    bool is_held;
    bool has_stopped;
};

struct namer *new_namer(void)
{
    struct namer *namer = allocate(1, sizeof *namer);

    (void)pthread_mutex_init(&namer->guard, NULL);
    return namer;
}

void hold_namer(struct namer *namer)
{
    (void)pthread_mutex_lock(&namer->guard);
    namer->is_held = true;
}

void release_namer(struct namer *namer)
{
    namer->is_held = false;
    (void)pthread_mutex_unlock(&namer->guard);
}

void stop_namer(struct namer *namer)
{
    hold_namer(namer);
    namer->has_stopped = true;
}

bool has_stopped(const struct namer *namer)
{
    return namer->has_stopped;
}

const char *module_being_read(const struct namer *namer)
{
    return __atomic_load_n(&namer->being_read, __ATOMIC_RELAXED);
}

bool lacks_module(const struct namer *namer, uint32_t index)
{
    return namer->has_tried[index] && !namer->modules[index];
}

/* Around each call of libdw's that may take long. */
static bool begin_reading(struct namer *namer)
{
    const bool was_held = namer->is_held && !namer->has_stopped;

    if (was_held)
        release_namer(namer);
    return was_held;
}

static void end_reading(struct namer *namer, bool was_held)
{
    if (was_held)
        hold_namer(namer);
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
    tdestroy(namer->variables, free);
    free(namer);
}

static Dwfl_Module *module_of(struct namer *namer, const struct recording *recording, place_t place)
{
    const uint32_t index = module_at(place);

    if (!index || namer->has_stopped)
        return NULL;
    __atomic_store_n(&namer->being_read, recording->modules[index].path, __ATOMIC_RELAXED);
    if (!namer->has_tried[index]) {
        const bool was_held = begin_reading(namer);
        Dwfl_Module *module = open_module(&recording->modules[index]);

        end_reading(namer, was_held);
        namer->modules[index] = module;
        namer->has_tried[index] = true;
    }
    return namer->modules[index];
}

json_t *name_place(const struct recording *recording, place_t place)
{
    return json_pack("{so so}", "module", new_text(recording->modules[module_at(place)].path),
                     "offset", new_address(module_at(place) ? offset_at(place) : 0));
}

json_t *name_symbol(const char *symbol)
{
    char *name = demangled(symbol ? symbol : "");
    json_t *text = new_text(name);

    free(name);
    return text;
}

static json_t *new_frame(const struct source_frame *frame)
{
    const bool has_line = frame->file && frame->line > 0;
    return json_pack("{so so so}", "function", name_symbol(frame->function), "file",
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

    Dwfl_Module *module = module_of(namer, recording, place);
    const bool was_held = begin_reading(namer);
    const struct call call = describe_call(module, offset_at(place));
    end_reading(namer, was_held);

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

struct named_variable variable_at(struct namer *namer, const struct recording *recording,
                                  place_t place)
{
    struct named_variable *const *known = tfind(&place, &namer->variables, by_place);
    if (known)
        return **known;

    Dwfl_Module *module = module_of(namer, recording, place);
    struct named_variable *named = allocate(1, sizeof *named);
    const bool was_held = begin_reading(namer);

    named->place = place;
    named->symbol = symbol_at(module, offset_at(place), &named->offset);
    end_reading(namer, was_held);
    if (!tsearch(named, &namer->variables, by_place))
        fail("out of memory");
    return *named;
}

bool may_call(const struct namer *namer, const struct named_call *caller, const char *callee)
{
    return namer->has_stopped || calls_directly(caller->function, callee);
}

json_t *name_stack(struct namer *namer, const struct recording *recording,
                   const struct stack_record *stack)
{
    json_t *frames = json_array();

    for (uint32_t i = 0; i < stack->depth; i++)
        json_array_extend(frames, call_at(namer, recording, stack->frames[i])->frames);
    return frames;
}
