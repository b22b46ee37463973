/* What `spinpark why` has found, for people: the verdict, then the locks, then the stacks. */
#ifndef SPK_COMMAND_HANG_PRINT_H
#define SPK_COMMAND_HANG_PRINT_H

#include <jansson.h>

/* On standard output. */
void print_hang(const json_t *hang);

#endif
