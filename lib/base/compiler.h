/* Optional compiler features. A plain C99 compiler gets a slower but equal library. */
#ifndef SPK_COMPILER_H
#define SPK_COMPILER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __GNUC__
#define LIKELY(condition)   __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define OUT_OF_LINE         __attribute__((noinline))
#define ALWAYS_INLINE       inline __attribute__((always_inline))
#define LINE_ALIGNED        __attribute__((aligned(64)))
#define EXPORTED            __attribute__((visibility("default")))
#define INTERNAL            __attribute__((visibility("hidden"))) /* reached without the GOT */
#define CALL_SITE()         __builtin_return_address(0)
#else
#define LIKELY(condition)   (condition)
#define UNLIKELY(condition) (condition)
#define OUT_OF_LINE
#define ALWAYS_INLINE inline
#define LINE_ALIGNED
#define EXPORTED
#define INTERNAL
#define CALL_SITE() NULL
#endif

#endif
