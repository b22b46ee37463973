#include "save.h"

#include "../common.h"
#include "../render/fields.h"
#include "base/log.h"

#include <errno.h>

#define CANNOT_SAVE "cannot save the report in %s: %s"

struct output_file prepare_output(const char *path)
{
    struct output_file output = {.path = path};
    const int error = spk_save_open(&output.place, path);

    if (error)
        fail(CANNOT_SAVE, path, strerror(error));
    return output;
}

static int put_piece(const char *bytes, size_t length, void *output)
{
    spk_put_bytes(output, bytes, length);
    return 0;
}

static void put_report(struct output *output, const void *report)
{
    if (json_dump_callback(report, put_piece, output, REPORT_STYLE) != 0)
        output->error = ENOMEM;
    spk_put(output, "\n");
}

bool save_report(const struct output_file *output, const json_t *report)
{
    const int error = spk_save(&output->place, put_report, report);

    if (error)
        spk_log(CANNOT_SAVE "%s", output->path, strerror(error),
                error == EFBIG ? " (see `ulimit -f`)" : "");
    return !error;
}

void save_early(const struct output_file *output, const json_t *report)
{
    if (output->place.stream < 0)
        (void)spk_save(&output->place, put_report, report);
}
