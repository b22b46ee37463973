/* `spinpark record`: runs the program on a recording, and then reads, saves and shows that. */
#include "verbs.h"

#include "base/log.h"
#include "common.h"
#include "inspect.h"
#include "launch.h"
#include "os/os.h"
#include "paths.h"
#include "recording/collect.h"
#include "recording/copy.h"
#include "recording/save.h"
#include "recording/share.h"
#include "recording/supervise.h"
#include "render/table.h"

#include <fcntl.h>
#include <unistd.h>

/* Or else the recording could get descriptor 2, and the table be printed into it. */
static void occupy_standard_descriptors(void)
{
    int fd;
    do
        fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    while (fd >= 0 && fd <= STDERR_FILENO);
    (void)close(fd);
}

/* A replacement comes first, so that only the locks that it passes on are watched from outside. */
static void add_preloads(const char *self, bool replaces)
{
    if (replaces)
        add_preload(self, widest_preload());
    add_preload(self, OBSERVE_PRELOAD);
}

int record(const char *invoked_as, char **arguments)
{
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'}, {"replace", no_argument, NULL, 'r'},
        {"set", required_argument, NULL, 's'},    {"top", required_argument, NULL, 't'},
        {"help", no_argument, NULL, 'h'},         {NULL, 0, NULL, 0},
    };
    const char *path = "spinpark.json";
    struct table_style style = FULL_TABLE;
    bool replaces = false;

    for (int option; (option = next_option(arguments, "+:ho:", options)) != -1;) {
        if (option == 'o')
            path = optarg;
        else if (option == 'r')
            replaces = true;
        else if (option == 't')
            style.locks = rows_from(optarg);
        else
            take_assignment(optarg);
    }

    char **program = program_to_launch(arguments);
    const char *self = find_self(invoked_as);
    const char *file = find_program(*program);

    occupy_standard_descriptors();
    const struct output_file output = prepare_output(path);
    add_preloads(self, replaces);
    warn_if_preload_cannot_apply(file, self);

    const struct share share = share_recording();
    const uint64_t began = spk_os_now();
    const struct outcome outcome = supervise(program, &share);
    if (!outcome.process)
        return outcome.status;

    const struct run run = {file ? file : *program, outcome.process, spk_os_now() - began};
    struct namer *namer = new_namer();
    json_t *report = collect_report(copy_recording(share.recording), &run, namer);
    const bool is_saved = save_report(&output, report);

    free_namer(namer);
    (void)setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
    print_table(stderr, report, style);
    (void)fflush(stderr);
    if (outcome.left_some_running)
        spk_log("the recording was interrupted while some processes still ran");
    return is_saved ? outcome.status : EXIT_OWN_FAILURE;
}
