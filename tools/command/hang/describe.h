/* All that `spinpark why` has found, as the JSON that spinpark(1) documents. */
#ifndef SPK_COMMAND_DESCRIBE_H
#define SPK_COMMAND_DESCRIBE_H

#include "verdict.h"

#include <jansson.h>

json_t *describe_hang(const struct survey *survey, struct locks locks, struct findings findings);

#endif
