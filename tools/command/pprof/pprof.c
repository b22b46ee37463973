/*
 * Frames are written by name and line, with no addresses. So pprof needs none of the program's
 * files, and -diff_base matches frames across builds.
 */
#include "pprof.h"

#include "../common.h"
#include "../render/culprits.h"
#include "../render/names.h"
#include "contentions.h"

#include <errno.h>
#include <inttypes.h>
#include <profile.pb-c.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#define PROGRAM_MAPPING 1

struct builder {
    Pprof__Profile profile; /* whose arrays are made large enough at the start */
    json_t *strings;        /* the index of each */
    json_t *functions;      /* the id of each, by name and file */
    json_t *locations;      /* the id of each, by its functions and lines */
};

static void *new_message(const ProtobufCMessageDescriptor *type)
{
    void *message = allocate(1, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

/* ---- Strings, functions and locations, each of which is stored once ---- */

/* Takes the text over. */
static int64_t index_of(struct builder *builder, char *text)
{
    Pprof__Profile *profile = &builder->profile;
    const json_t *known = json_object_get(builder->strings, text);

    if (known) {
        free(text);
        return json_integer_value(known);
    }
    json_object_set_new(builder->strings, text, new_number(profile->n_string_table));
    profile->string_table[profile->n_string_table] = text;
    return (int64_t)profile->n_string_table++;
}

static uint64_t function_id(struct builder *builder, const json_t *frame)
{
    Pprof__Profile *profile = &builder->profile;
    const int64_t name = index_of(builder, frame ? function_name(frame) : cleaned("(not seen)"));
    const int64_t file = index_of(builder, cleaned(text_in(frame, "file")));
    char *key = formatted("%" PRId64 " %" PRId64, name, file);
    uint64_t id = number_in(builder->functions, key);

    if (!id) {
        Pprof__Function *function = new_message(&pprof__function__descriptor);

        profile->function[profile->n_function++] = function;
        function->id = id = profile->n_function;
        function->name = name;
        function->filename = file;
        json_object_set_new(builder->functions, key, new_number(id));
    }
    free(key);
    return id;
}

/* Of one call: so many frames from `first` on, of which all but the last are inlined. */
static uint64_t location_id(struct builder *builder, const json_t *stack, size_t first,
                            size_t count)
{
    Pprof__Profile *profile = &builder->profile;
    Pprof__Location *location = new_message(&pprof__location__descriptor);
    char *key = NULL;
    size_t length = 0;
    FILE *lines = open_text(&key, &length);

    location->line = allocate(count, sizeof(void *));
    for (size_t i = first; i < first + count; i++) {
        Pprof__Line *line = new_message(&pprof__line__descriptor);

        line->function_id = function_id(builder, json_array_get(stack, i));
        line->line = (int64_t)number_in(json_array_get(stack, i), "line");
        location->line[location->n_line++] = line;
        fprintf(lines, "%" PRIu64 ":%" PRId64 " ", line->function_id, line->line);
    }
    close_text(lines);

    uint64_t id = number_in(builder->locations, key);
    if (id) {
        protobuf_c_message_free_unpacked(&location->base, NULL);
    } else {
        profile->location[profile->n_location++] = location;
        location->id = id = profile->n_location;
        location->mapping_id = PROGRAM_MAPPING;
        json_object_set_new(builder->locations, key, new_number(id));
    }
    free(key);
    return id;
}

/* ---- Samples ---- */

static Pprof__Sample *new_sample(struct builder *builder, const json_t *stack, uint64_t waits,
                                 uint64_t wait)
{
    const size_t depth = (size_t)max_u64(json_array_size(stack), 1); /* with "(not seen)" */
    Pprof__Sample *sample = new_message(&pprof__sample__descriptor);

    sample->location_id = allocate(depth, sizeof *sample->location_id);
    for (size_t first = 0, i = 0; i < depth; i++) {
        if (i + 1 < depth && json_is_true(json_object_get(json_array_get(stack, i), "inlined")))
            continue;
        sample->location_id[sample->n_location_id++] =
            location_id(builder, stack, first, i + 1 - first);
        first = i + 1;
    }
    sample->value = allocate(2, sizeof *sample->value);
    sample->value[sample->n_value++] = (int64_t)min_u64(waits, INT64_MAX);
    sample->value[sample->n_value++] = (int64_t)wait;
    return sample;
}

static void add_lock(struct builder *builder, const json_t *lock, const json_t *stacks,
                     enum role role)
{
    if (json_array_size(stacks) == 0)
        return;

    uint64_t *waits = estimate_contentions(lock, stacks, role);
    Pprof__Label **labels = allocate(1, sizeof(void *));

    labels[0] = new_message(&pprof__label__descriptor);
    labels[0]->key = index_of(builder, cleaned("lock"));
    labels[0]->str = index_of(builder, lock_key(lock, false));
    for (size_t i = 0; i < json_array_size(stacks); i++) {
        const json_t *each = json_array_get(stacks, i);
        Pprof__Sample *sample = new_sample(builder, json_object_get(each, "stack"), waits[i],
                                           number_in(each, "wait_ns"));

        sample->label = labels;
        sample->n_label = 1;
        builder->profile.sample[builder->profile.n_sample++] = sample;
    }
    free(waits);
}

/* ---- The profile ---- */

static void make_room(Pprof__Profile *profile, const json_t *stacks_by_lock)
{
    size_t samples = 0;
    size_t frames = 1; /* "(not seen)" */

    for (size_t i = 0; i < json_array_size(stacks_by_lock); i++) {
        const json_t *stacks = json_array_get(stacks_by_lock, i);

        samples += json_array_size(stacks);
        for (size_t j = 0; j < json_array_size(stacks); j++)
            frames += json_array_size(json_object_get(json_array_get(stacks, j), "stack"));
    }
    profile->sample_type = allocate(2, sizeof(void *));
    profile->mapping = allocate(1, sizeof(void *));
    profile->sample = allocate(samples, sizeof(void *));
    profile->location = allocate(frames, sizeof(void *));
    profile->function = allocate(frames, sizeof(void *));
    /* A function and a file for each frame, a lock for each sample, and our own few words. */
    profile->string_table = allocate(2 * frames + samples + 8, sizeof(void *));
}

static Pprof__ValueType *new_value_type(struct builder *builder, const char *name, const char *unit)
{
    Pprof__ValueType *type = new_message(&pprof__value_type__descriptor);

    type->type = index_of(builder, cleaned(name));
    type->unit = index_of(builder, cleaned(unit));
    return type;
}

static void describe_run(struct builder *builder, const json_t *report)
{
    Pprof__Profile *profile = &builder->profile;
    Pprof__Mapping *mapping = new_message(&pprof__mapping__descriptor);

    (void)index_of(builder, cleaned(""));
    profile->period_type = new_value_type(builder, "contentions", "count");
    profile->period = 1;
    profile->sample_type[profile->n_sample_type++] = profile->period_type;
    profile->sample_type[profile->n_sample_type++] =
        new_value_type(builder, "delay", "nanoseconds");
    profile->duration_nanos = (int64_t)number_in(report, "elapsed_ns");

    mapping->id = PROGRAM_MAPPING;
    mapping->filename = index_of(builder, cleaned(text_in(report, "program")));
    mapping->has_functions = mapping->has_filenames = true;
    mapping->has_line_numbers = mapping->has_inline_frames = true;
    profile->mapping[profile->n_mapping++] = mapping;
}

static void write_gzipped(const Pprof__Profile *profile)
{
    const size_t size = pprof__profile__get_packed_size(profile);
    uint8_t *bytes = allocate(size, 1);
    gzFile file = gzdopen(STDOUT_FILENO, "wb");

    (void)pprof__profile__pack(profile, bytes);
    if (!file || gzfwrite(bytes, 1, size, file) != size || gzclose(file) != Z_OK)
        fail("cannot write the output: %s", strerror(errno));
    free(bytes);
}

void print_pprof(const json_t *report, enum role role)
{
    const json_t *locks = json_object_get(report, "locks");
    struct builder builder = {PPROF__PROFILE__INIT, json_object(), json_object(), json_object()};
    json_t *stacks_by_lock = json_array();

    if (isatty(STDOUT_FILENO))
        fail("a pprof profile is binary; send it to a file, as with >locks.pb.gz");
    for (size_t i = 0; i < json_array_size(locks); i++)
        json_array_append_new(stacks_by_lock, stacks_of(json_array_get(locks, i), role));
    make_room(&builder.profile, stacks_by_lock);
    describe_run(&builder, report);
    for (size_t i = 0; i < json_array_size(locks); i++)
        add_lock(&builder, json_array_get(locks, i), json_array_get(stacks_by_lock, i), role);
    write_gzipped(&builder.profile);
}
