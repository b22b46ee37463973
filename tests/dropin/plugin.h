/* What plugin.c offers its host. */
#ifndef TESTS_PLUGIN_H
#define TESTS_PLUGIN_H

#include "subject.h"

struct plugin {
    int (*lock)(subject_t *lock);
    int (*unlock)(subject_t *lock);
    void (*contend)(void); /* makes the calling thread park on a lock in the plugin's own data */
};

#endif
