/* Reports on stretches of time, from a recording that goes on or from samples. */
#ifndef SPK_COMMAND_FEED_H
#define SPK_COMMAND_FEED_H

#include "recording/collect.h"

#include <jansson.h>
#include <sys/types.h>

/* The recording of a `spinpark record`, or else samples. Fails if the process cannot be read. */
struct feed *feed_of_process(const char *number);

/* This command's own recording. */
struct feed *feed_of_recording(const struct recording *recording, const char *program,
                               pid_t process);

/* Each of these returns false if the feed ended first, or `stop` became readable. That may be -1.
 */

/* Lets time pass that no report is to cover. */
bool skip_feed(struct feed *feed, uint64_t time, int stop);
bool follow_feed(struct feed *feed, uint64_t time, int stop);

/* On the time since the last report, or since skip_feed(). */
json_t *report_feed(struct feed *feed);

/* The same time as a checked copy, which is still to be named. NULL if the feed is of samples. */
struct recording *take_stretch(struct feed *feed, struct run *run);

#endif
