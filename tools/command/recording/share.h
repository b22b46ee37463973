/* The command's side of rendezvous.h: makes the recording, and hands it to those who may. */
#ifndef SPK_COMMAND_SHARE_H
#define SPK_COMMAND_SHARE_H

#include "profile/format/recording.h"
#include "profile/format/rendezvous.h"

#include <sys/types.h>

#define MEMORY_NAME "spinpark-recording"

struct share {
    struct recording *recording;
    int memory;
    int socket; /* call answer_request() when it is readable */
    int listeners[2];
    char secret[SECRET_LENGTH + 1];
};

/* Also tells the environment where it is. */
struct share share_recording(void);

void answer_request(const struct share *share);

/* Whether any process that has joined still has it mapped. */
bool is_in_use(const struct share *share);

static inline bool is_part_of_share(const struct share *share, int fd)
{
    return fd == share->memory || fd == share->socket || fd == share->listeners[0] ||
           fd == share->listeners[1];
}

/* Another command's recording. */
struct view {
    const struct recording *recording;
    const char *path;
    ino_t inode;
};

/* Whether the process is a `spinpark record` that this user may inspect. Only such can be viewed.
 */
bool is_recorder(pid_t process);
struct view view_recording(pid_t process);

bool is_still_recording(const struct view *view);

#endif
