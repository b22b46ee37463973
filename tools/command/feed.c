#include "feed.h"

#include "common.h"
#include "os/os.h"
#include "outside/sampler.h"
#include "outside/tasks.h"
#include "recording/copy.h"
#include "recording/share.h"

#include <poll.h>
#include <string.h>

#define LOOK_FOR_END_EVERY (100 * MILLISECOND)

/* As in `spinpark record ... & spinpark top $!`, the other command may have only just started. */
#define LOOKS_FOR_RECORDING 50

struct feed {
    pid_t process;
    struct sampler *sampler; /* NULL for a recording, which the rest is about */
    struct view view;        /* without a path if it is this command's own */
    const char *program;
    struct namer *namer;
    struct recording *before; /* a copy from when the stretch began, or NULL for the very start */
    uint64_t began;
};

static bool is_or_becomes_recorder(pid_t process)
{
    struct task_status status;

    for (int look = 0; !is_recorder(process); look++) {
        if (look == LOOKS_FOR_RECORDING || !read_task_status(process, &status) ||
            strcmp(status.name, "spinpark") != 0)
            return false;
        spk_os_sleep(10 * MILLISECOND);
    }
    return true;
}

static void begin_stretch(struct feed *feed, struct recording *copy)
{
    if (feed->before)
        free_recording(feed->before);
    feed->before = copy;
    feed->began = spk_os_now();
}

struct feed *feed_of_recording(const struct recording *recording, const char *program,
                               pid_t process)
{
    struct feed *feed = allocate(1, sizeof *feed);

    *feed = (struct feed){process, NULL,        {.recording = recording}, program, new_namer(),
                          NULL,    spk_os_now()};
    return feed;
}

struct feed *feed_of_process(const char *number)
{
    struct feed *feed = allocate(1, sizeof *feed);

    feed->process = find_process(number);
    if (!is_or_becomes_recorder(feed->process)) {
        feed->sampler = new_sampler(feed->process);
        return feed;
    }
    feed->view = view_recording(feed->process);
    feed->namer = new_namer();
    begin_stretch(feed, copy_recording(feed->view.recording));
    return feed;
}

/* Returns false if `stop` became readable. */
static bool sleep_until(uint64_t time, int stop)
{
    const uint64_t left = time - min_u64(time, spk_os_now());
    const struct timespec timeout = {(time_t)(left / SECOND), (long)(left % SECOND)};

    return ppoll(&(struct pollfd){stop, POLLIN, 0}, 1, &timeout, NULL) <= 0;
}

static bool goes_on(const struct feed *feed)
{
    if (feed->sampler)
        return living_task(feed->process) != 0;
    return !feed->view.path || is_still_recording(&feed->view);
}

static bool pass_time(const struct feed *feed, uint64_t time, int stop)
{
    const uint64_t end = time_after(spk_os_now(), time);

    while (spk_os_now() < end)
        if (!sleep_until(min_u64(end, spk_os_now() + LOOK_FOR_END_EVERY), stop) || !goes_on(feed))
            return false;
    return true;
}

bool skip_feed(struct feed *feed, uint64_t time, int stop)
{
    if (time == 0)
        return true;

    const bool has_passed = pass_time(feed, time, stop);
    if (feed->sampler)
        restart_sampler(feed->sampler);
    else
        begin_stretch(feed, copy_recording(feed->view.recording));
    return has_passed;
}

bool follow_feed(struct feed *feed, uint64_t time, int stop)
{
    const uint64_t end = time_after(spk_os_now(), time);

    if (!feed->sampler)
        return pass_time(feed, time, stop);
    do {
        const bool is_stopped = !sleep_until(min_u64(end, next_sample_at(feed->sampler)), stop);
        if (!take_sample(feed->sampler) || is_stopped)
            return false;
    } while (spk_os_now() < end);
    return true;
}

struct recording *take_stretch(struct feed *feed, struct run *run)
{
    if (feed->sampler)
        return NULL;

    struct recording *after = copy_recording(feed->view.recording);
    struct recording *change = copy_recording(after);

    *run = (struct run){feed->program, feed->process, spk_os_now() - feed->began};
    if (feed->before)
        subtract_recording(change, feed->before);
    begin_stretch(feed, after);
    return change;
}

json_t *report_feed(struct feed *feed)
{
    struct run run;
    struct recording *stretch = take_stretch(feed, &run);
    json_t *report =
        stretch ? collect_report(stretch, &run, feed->namer) : report_samples(feed->sampler);

    if (stretch)
        free_recording(stretch);
    else
        restart_sampler(feed->sampler);
    return report;
}
