/* Delivers a report to where it was asked for, and explains a failure in one line. */
#ifndef SPK_PROFILE_DESTINATION_H
#define SPK_PROFILE_DESTINATION_H

#include "snapshot.h"

#include <sys/stat.h>

struct destination {
    char pattern[2 * REPORT_PATH_SIZE]; /* "stderr", or a path with %p and %% */
    struct stat last_seen;              /* the file, when this process last looked or wrote */
    int stderr_fd;                      /* as in struct report_interface */
    struct stat stderr_file;
    bool is_of_run;  /* it is the one that `spinpark run` was given */
    bool is_failing; /* and has said so */
};

/* Fixes a relative path to the working directory, which a daemon will leave. */
void spk_destination_set(struct destination *destination, const char *text, int stderr_fd);

bool spk_destination_is_stream(const struct destination *destination);

/* Whether it is one file, which under `spinpark run` gets the waits of all processes. */
bool spk_destination_is_for_all(const struct destination *destination);

enum occasion {
    ON_REQUEST,
    UNATTENDED,         /* at exit, or periodically */
    UNATTENDED_IN_FORK, /* of a process that reports */
    UNATTENDED_IN_CHILD /* a program that such a process executed */
};

/* Returns 0 or an error number. One caller at a time, with cancellation off. */
int spk_destination_write(struct destination *destination, enum occasion occasion,
                          struct reporter reporter);

#endif
