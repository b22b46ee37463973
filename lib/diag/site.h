/* Names a place in the program's code, from inside a lock call. */
#ifndef SPK_SITE_H
#define SPK_SITE_H

#include "base/text.h"

/* Adds "MODULE+0xOFFSET" for addr2line, or the plain address where libc cannot tell. */
void spk_add_call_site(struct text *text, const void *return_address);

#endif
