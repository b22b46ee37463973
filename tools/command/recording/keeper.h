/*
 * Under `spinpark run --report` the processes share a recording, and each writes the report as it
 * exits. A keeper outlasts them, and writes what those that were killed could not.
 */
#ifndef SPK_COMMAND_KEEPER_H
#define SPK_COMMAND_KEEPER_H

/* Call it just before becoming the program, which does not become the keeper's parent. */
void start_keeper(void);

#endif
