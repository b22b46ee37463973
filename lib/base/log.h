/* The library's only way to print a message, and the two places where one can go. */
#ifndef SPK_LOG_H
#define SPK_LOG_H

#include "stderr.h"
#include "text.h"

#include <stdbool.h>
#include <sys/types.h>

/*
 * Writes "spinpark: ", the message (formatted as in text.h) and a newline to descriptor 2, in one
 * write. Control characters become '?', and a line is cut at about 1000 bytes.
 *
 * Safe in a signal handler: it does not allocate, is not a cancellation point, keeps errno, and
 * raises no signal if the descriptor is a broken pipe, a full file or another job's terminal.
 */
void spk_log(const char *format, ...) PRINTF_LIKE(1, 2);

/* The same to any descriptor, such as spk_original_stderr(). -1 is nowhere. */
void spk_log_to(int fd, const char *format, ...) PRINTF_LIKE(2, 3);

/* The same through a stand-in for write(2). Returns false if that had no room for any of it. */
typedef ssize_t log_writer(int fd, const void *bytes, size_t length);
bool spk_log_through(log_writer *writer, int fd, const char *format, ...) PRINTF_LIKE(3, 4);

#endif
