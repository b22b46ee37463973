/*
 * Scribbles on a small, valid recording as a program might, and takes it through all that the
 * command does with one. The input is a list of edits: two bytes of position and a byte to put
 * there.
 */
#include "check.h"
#include "os/os.h"
#include "recording/collect.h"
#include "recording/copy.h"
#include "render/flame_graph.h"
#include "render/folded.h"
#include "render/table.h"

#define RECORDS 4 /* of each kind, with record 0 */

const char *const flame_graph_script[] = {NULL};

uint64_t spk_os_now(void)
{
    return 2 * SECOND;
}

static void fill(struct recording *recording)
{
    const struct figures figures = {
        .contended = 20, .total_wait = SECOND, .histogram = {[20] = 20}};
    const struct holds holds = {1, MILLISECOND, MILLISECOND, {1, 1, 20}, 20, 0};

    recording->head = (struct recording_head){3, 3, 3, 3, 3, .processes = 2};
    recording->launches[0] = (struct launch_record){1, "static"};
    for (uint32_t i = 0; i < RECORDS; i++) {
        const place_t place = place_of(i, 0x1000);
        recording->modules[i] = (struct module_record){1, "/missing/module", 0, 0};
        recording->stacks[i] = (struct stack_record){3, i % 3, {place, place + 1, i}};
        recording->locks[i] =
            (struct lock_record){i, i, i, i, i, 1, 0x2000, place, .first_wait = 1};
        recording->sites[i] = (struct site_record){i, 0x1000, place, figures};
        recording->samples[i] = (struct sample_record){i, i, i % ROLES, 1, MILLISECOND, holds};
        recording->waits[i] =
            (struct wait_record){i, 1, i, .began = 1, .depth = 1, .frames = {place}};
        recording->sightings[i] = (struct sighting){1, SECOND, 0, 3 - i, i, ASLEEP, 0, 0, 0, 0};
    }
}

static void edit(struct recording *recording, size_t position, uint8_t byte)
{
#define FIRST_OF(kind)                                                                             \
    {                                                                                              \
        recording->kind, RECORDS * sizeof *recording->kind                                         \
    }
    const struct {
        void *start;
        size_t size;
    } parts[] = {{&recording->head, sizeof recording->head},
                 FIRST_OF(launches),
                 FIRST_OF(modules),
                 FIRST_OF(stacks),
                 FIRST_OF(locks),
                 FIRST_OF(sites),
                 FIRST_OF(samples),
                 FIRST_OF(waits),
                 FIRST_OF(sightings)};
    const size_t count = sizeof parts / sizeof *parts;

    ((uint8_t *)parts[position % count].start)[position / count % parts[position % count].size] =
        byte;
}

static void render(const struct recording *copy, FILE *nowhere)
{
    struct namer *namer = new_namer();
    json_t *report = collect_report(copy, &(struct run){NULL, 1, SECOND}, namer);

    CHECK(print_json(nowhere, report));
    print_table(nowhere, report, FULL_TABLE);
    print_folded(nowhere, report, ROLE_WAITER);
    print_flame_graph(nowhere, report, ROLE_HOLDER);
    json_decref(report);
    free_namer(namer);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    FILE *nowhere = fopen("/dev/null", "w");
    struct recording *shared = new_recording();

    fill(shared);
    struct recording *before = copy_recording(shared);
    for (size_t at = 0; at + 3 <= size; at += 3)
        edit(shared, input[at] | (size_t)input[at + 1] << 8, input[at + 2]);

    struct recording *after = copy_recording(shared);
    render(after, nowhere);
    subtract_recording(after, before);
    render(after, nowhere);

    free_recording(after);
    free_recording(before);
    free_recording(shared);
    CHECK_EQUAL(fclose(nowhere), 0);
    return 0;
}
