/* Asks /proc what is mapped. Safe in a signal handler, and no cancellation point. */
#ifndef SPK_REPORT_MAPS_H
#define SPK_REPORT_MAPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The absolute path of the file that is mapped at an address. Keeps errno. */
bool spk_mapped_path(uintptr_t address, char *path, size_t size);

/* Whether another process has mapped a file whose path contains `name`. */
bool spk_process_maps(long process, const char *name);

#endif
