/* glibc's struct r_debug_extended, which headers before 2.35 lack. */
#ifndef SPK_LINUX_NAMESPACES_H
#define SPK_LINUX_NAMESPACES_H

#include <link.h>

struct namespace_list {
    struct r_debug base;
    const struct namespace_list *next; /* from version 2 on */
};

#endif
