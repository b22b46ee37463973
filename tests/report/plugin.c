/* A module that waits once and is then unloaded. */
#include "spinpark.h"

static spinpark_t plugin_lock;

int wait_in_plugin(void)
{
    spinpark_lock(&plugin_lock);
    const int result = spinpark_lock_for(&plugin_lock, 0);
    spinpark_unlock(&plugin_lock);
    return result;
}
