/* Looks at a program before it runs, for the reasons why the loader would ignore the preload. */
#ifndef SPK_COMMAND_INSPECT_H
#define SPK_COMMAND_INSPECT_H

/* The command stands in for the preload here, as the two are built alike. */
void warn_if_preload_cannot_apply(const char *program, const char *self);

/* The mutex preload; or, having said why that cannot replace this libc's mutexes, the other. */
const char *widest_preload(void);

#endif
