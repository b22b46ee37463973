/* All that the core and libspinpark-report.so know of each other. */
#ifndef SPK_REPORT_INTERFACE_H
#define SPK_REPORT_INTERFACE_H

#include <stdbool.h>
#include <stdint.h>

#define REPORT_FILE "libspinpark-report.so"

/* The module's only symbol, a struct report_interface. Any change below needs a new number. */
#define REPORT_SYMBOL "spinpark_report_interface_1"

#define REPORT_PATH_SIZE 4096

/* Where the outcome of one wait will be counted. */
struct tally;

/*
 * Every copy of the core in a process shares one module, which is never unloaded. The module never
 * calls back, for a copy may be unloaded at any time. Only `wait_ends` and `lock_gone` keep errno.
 */
struct report_interface {
    /* Starts recording, if it has not begun. Returns an error number, having explained it. */
    int (*start)(void);

    /* Where reports go at exit ("" for nowhere), and how often before that (or NEVER). */
    void (*configure)(const char *destination, uint64_t interval);

    /* Never NULL. Holds nothing on return, so `wait_ends` need not follow. */
    struct tally *(*wait_begins)(const volatile void *lock, const void *call_site);
    void (*wait_ends)(struct tally *tally, bool acquired, uint64_t waited, unsigned parks,
                      uint64_t budget);
    void (*lock_gone)(const volatile void *lock);

    /* Behind spinpark_name() and spinpark_report(). */
    int (*name)(const volatile void *lock, const char *name);
    int (*write)(const char *destination);
};

#endif
