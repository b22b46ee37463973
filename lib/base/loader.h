/*
 * glibc 2.35 tells which loaded object holds an address without taking the loader's lock. A library
 * that named the function would not load on 2.34, so it is looked up.
 */
#ifndef SPK_LOADER_H
#define SPK_LOADER_H

#include <stdbool.h>

struct dl_find_object;

/* May wait for the loader's lock, until it has succeeded once. */
void spk_loader_start(void);

/* False before the start, on any other libc, and in a fully static program. */
bool spk_loader_finds_objects(void);

/* Takes no lock. Returns false if the address is in no object, or that cannot be found out. */
bool spk_loader_find_object(const void *address, struct dl_find_object *found);

#endif
