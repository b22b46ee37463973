/* How many of a lock's waits each stack stands for. A report has only their time. */
#ifndef SPK_COMMAND_CONTENTIONS_H
#define SPK_COMMAND_CONTENTIONS_H

#include "../render/fields.h"

/* An estimate for each of the stacks, to be freed. They add up to the lock's exact count. */
uint64_t *estimate_contentions(const json_t *lock, const json_t *stacks, enum role role);

#endif
