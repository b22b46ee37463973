/* Calls nothing but the lock, which must be enough to bring the library's start-up code along. */
#include <spinpark.h>

int main(void)
{
    static spinpark_t lock = SPINPARK_INIT;
    spinpark_lock(&lock);
    return spinpark_unlock(&lock);
}
