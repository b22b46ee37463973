/* Built with ThreadSanitizer, on the ordinary library. `racy` gives one thread the wrong lock. */
#include "crowd.h"

int main(int argc, char **argv)
{
    CHECK_EQUAL(argc, 2);
    struct crowd *crowd = add_members(new_crowd(SUBJECT_PRIVATE), IN_THREAD, 3);

    add_member(crowd, IN_THREAD, (struct member){.acquire = lock_by_trying});
    if (strcmp(argv[1], "racy") == 0)
        add_member(crowd, IN_THREAD, (struct member){.lock = new_lock(SUBJECT_PRIVATE)});
    AWAIT(counters().parks > 0);
    finish_crowd(crowd);
    return 0;
}
