/* What SPINPARK_VERBOSE prints. A child with nothing to say says nothing. */
#ifndef SPK_VERBOSE_H
#define SPK_VERBOSE_H

void spk_verbose_at_start(void);
void spk_verbose_at_exit(void);
void spk_verbose_after_fork(void);

#endif
