/*
 * An ordinary program with a bug, for site.sh. It takes the lock in the way that its argument
 * names, and hides where it came from, as servers do.
 */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    pthread_spinlock_t lock;

    memset(argv[0], 'x', strlen(argv[0]));
    if (argc != 2 || chdir("/") != 0)
        return 2;
    pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
    if (strcmp(argv[1], "trylock") == 0)
        (void)pthread_spin_trylock(&lock); /* taken by trylock */
    else
        pthread_spin_lock(&lock); /* taken by lock */
    pthread_spin_lock(&lock);     /* the bug */
    return 0;
}
