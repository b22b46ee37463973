/* What plugin.c offers its host. */
#ifndef TESTS_PLUGIN_H
#define TESTS_PLUGIN_H

#include "subject.h"

struct role;

struct plugin {
    int (*lock)(subject_t *lock);
    int (*unlock)(subject_t *lock);
    void (*contend)(void);    /* makes the calling thread park on a lock in the plugin's own data */
    const struct role *roles; /* of its copy of the reader-writer lock, if it links one */
};

#endif
