/* Tells by its name whether a function only passes a lock call on. */
#ifndef SPK_COMMAND_WRAPPERS_H
#define SPK_COMMAND_WRAPPERS_H

#include <jansson.h>
#include <stdbool.h>

/* Part of the C or C++ library, or of spinpark. */
bool is_library_frame(const json_t *frame);

/* That, or named as a program's own wrappers are: Mutex::Lock, db_unlock, mutex_enter. */
bool is_lock_wrapper(const json_t *frame);

#endif
