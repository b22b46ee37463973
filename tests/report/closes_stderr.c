/* Puts a data file on descriptor 2, or with an argument on every descriptor, and waits once. */
#include "subject.h"

#include <fcntl.h>

int main(int argc, char **argv)
{
    static spinpark_t lock;
    const int data = open("data", O_WRONLY | O_CREAT | O_TRUNC, 0666);

    (void)argv;
    for (int fd = STDERR_FILENO; fd <= (argc > 1 ? 255 : STDERR_FILENO); fd++)
        CHECK_EQUAL(dup2(data, fd), fd);
    take(&lock);
    CHECK_EQUAL(spinpark_lock_for(&lock, 0), ETIMEDOUT);
    return 0;
}
