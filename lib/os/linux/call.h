/*
 * System calls made without libc. A host may replace any function of libc, syscall() included, with
 * one that fakes time or takes the very lock that is being waited for.
 */
#ifndef SPK_LINUX_CALL_H
#define SPK_LINUX_CALL_H

#include "base/arithmetic.h"
#include "base/compiler.h"

#include <errno.h>
#include <limits.h>
#include <sys/syscall.h>
#include <unistd.h>

/* ---- The calls that take a time. Its layout is the kernel's, whatever libc's time_t is. ---- */

/* New 32-bit CPUs have only 64-bit times. There musl gives SYS_futex that call's number. */
#if !defined(SYS_futex) || (defined(SYS_futex_time64) && SYS_futex == SYS_futex_time64)
#define CALL_FUTEX           SYS_futex_time64
#define CALL_CLOCK_GETTIME   SYS_clock_gettime64
#define CALL_CLOCK_NANOSLEEP SYS_clock_nanosleep_time64
#define CALL_PPOLL           SYS_ppoll_time64
#define KERNEL_TIME_IS_WIDER_THAN_LONG
#elif defined(SYS_clock_gettime32) /* musl's names for the old calls */
#define CALL_FUTEX           SYS_futex
#define CALL_CLOCK_GETTIME   SYS_clock_gettime32
#define CALL_CLOCK_NANOSLEEP SYS_clock_nanosleep_time32
#define CALL_PPOLL           SYS_ppoll
#else
#define CALL_FUTEX           SYS_futex
#define CALL_CLOCK_GETTIME   SYS_clock_gettime
#define CALL_CLOCK_NANOSLEEP SYS_clock_nanosleep
#define CALL_PPOLL           SYS_ppoll
#endif

#if defined(KERNEL_TIME_IS_WIDER_THAN_LONG) || defined(__x86_64__)
typedef int64_t kernel_time;
#define LATEST_KERNEL_TIME INT64_MAX
#else
typedef long kernel_time;
#define LATEST_KERNEL_TIME LONG_MAX
#endif

struct kernel_timespec {
    kernel_time seconds;
    kernel_time nanoseconds;
};

static inline struct kernel_timespec kernel_timespec(uint64_t nanoseconds)
{
    struct kernel_timespec time;
    time.seconds = (kernel_time)min_u64(nanoseconds / SECOND, LATEST_KERNEL_TIME);
    time.nanoseconds = (kernel_time)(nanoseconds % SECOND);
    return time;
}

/* ---- Entering the kernel ---- */

/* Takes a call's number and up to six arguments. Returns the result, or minus the error number. */
#define linux_call(...) LINUX_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define LINUX_CALL_PADDED(number, a, b, c, d, e, f, ...)                                           \
    linux_enter(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

#define IN_REGISTER(name, value) register long(name) __asm__(#name) = (value)

INTERNAL long spk_i386_enter(long number, long a, long b, long c, long d, long e, long f);

static inline long linux_enter(long number, long a, long b, long c, long d, long e, long f)
{
#if defined(__x86_64__) && defined(__LP64__)
    IN_REGISTER(r10, d);
    IN_REGISTER(r8, e);
    IN_REGISTER(r9, f);
    __asm__ __volatile__("syscall"
                         : "+a"(number)
                         : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                         : "rcx", "r11", "memory");
    return number;
#elif defined(__i386__)
    return spk_i386_enter(number, a, b, c, d, e, f);
#elif defined(__aarch64__)
    IN_REGISTER(x8, number);
    IN_REGISTER(x0, a);
    IN_REGISTER(x1, b);
    IN_REGISTER(x2, c);
    IN_REGISTER(x3, d);
    IN_REGISTER(x4, e);
    IN_REGISTER(x5, f);
    __asm__ __volatile__("svc 0"
                         : "+r"(x0)
                         : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                         : "memory");
    return x0;
#elif defined(__powerpc__)
    IN_REGISTER(r0, number);
    IN_REGISTER(r3, a);
    IN_REGISTER(r4, b);
    IN_REGISTER(r5, c);
    IN_REGISTER(r6, d);
    IN_REGISTER(r7, e);
    IN_REGISTER(r8, f);
    /* An error comes back positive, with the summary overflow bit set. */
    __asm__ __volatile__("sc\n\t"
                         "bns+ $+8\n\t"
                         "neg %1,%1"
                         : "+r"(r0), "+r"(r3), "+r"(r4), "+r"(r5), "+r"(r6), "+r"(r7), "+r"(r8)
                         :
                         : "r9", "r10", "r11", "r12", "cr0", "ctr", "xer", "memory");
    return r3;
#else
    const long result = syscall(number, a, b, c, d, e, f);
    return result == -1 ? -errno : result;
#endif
}

#endif
