/*
 * The stderr that the process started with, where what the environment asks for is printed. By
 * then the program may have closed descriptor 2, or opened a data file on it.
 */
#ifndef SPK_STDERR_H
#define SPK_STDERR_H

/*
 * Notes which file descriptor 2 is, and holds a close-on-exec copy of it. Call it at load, and only
 * if the environment asks for output. A second call does nothing.
 */
void spk_keep_stderr(void);

/*
 * A descriptor for that file, or -1 if none is left or none was kept. Ask before each write, and do
 * not close it. Safe in a signal handler, and keeps errno.
 */
int spk_original_stderr(void);

/* Closes a child's copy, which in a daemon would keep the reader of a pipe waiting for its end. */
void spk_stderr_after_fork(void);

#endif
