/* The library's only way to print a message. */
#ifndef SPK_LOG_H
#define SPK_LOG_H

#include "text.h"

/*
 * Writes "spinpark: ", the message (formatted as in text.h) and a newline to descriptor 2, in one
 * write. Control characters become '?', and a line is cut at about 1000 bytes.
 *
 * Safe in a signal handler and in the lock paths: it does not allocate, is not a cancellation
 * point, keeps errno, and raises no signal if the descriptor is a broken pipe or a full file.
 */
void spk_log(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
