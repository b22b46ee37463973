/* What happens when the library is loaded, when it is unloaded or the program exits, and on fork.
 */
#ifndef SPK_INIT_H
#define SPK_INIT_H

#include <stdbool.h>

/* Where the compiler cannot arrange these calls, the linker must. A second call does nothing. */
void spk_start(void);
void spk_stop(void);

/* Defined only in the preload. */
extern const bool spk_is_preload;

#endif
