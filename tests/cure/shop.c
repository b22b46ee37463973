/* One heap lock, with long and regular holds. With AUDITS, a second function holds it too. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t *stock;
static pthread_t customer;

static void *buy(void *nothing)
{
    pthread_mutex_lock(stock);
    pthread_mutex_unlock(stock);
    return nothing;
}

__attribute__((noinline)) static void restock(void)
{
    pthread_mutex_lock(stock);
    pthread_create(&customer, NULL, buy, NULL);
    usleep(100000);
    pthread_mutex_unlock(stock);
    pthread_join(customer, NULL);
}

#ifdef AUDITS
__attribute__((noinline)) static void audit(void)
{
    pthread_mutex_lock(stock);
    pthread_create(&customer, NULL, buy, NULL);
    usleep(400000);
    pthread_mutex_unlock(stock);
    pthread_join(customer, NULL);
}
#endif

int main(void)
{
    stock = malloc(sizeof(pthread_mutex_t));
    pthread_mutex_init(stock, NULL);
    for (int day = 0; day < 2; day++) {
        restock();
#ifdef AUDITS
        audit();
#endif
        usleep(300000);
    }
    return 0;
}
