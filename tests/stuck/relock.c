/* An ordinary program with a bug, for site.sh. */
#include <pthread.h>

int main(void)
{
    pthread_spinlock_t lock;

    pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
    pthread_spin_lock(&lock);
    pthread_spin_lock(&lock); /* the bug */
    return 0;
}
