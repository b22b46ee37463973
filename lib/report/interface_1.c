/* The module as release 1.0 calls it, for programs that have that release linked in statically. */
#include "sites.h"

#define CURRENT spinpark_report_interface_2

struct report_interface_1 {
    int (*start)(void);
    void (*configure)(const char *destination, uint64_t interval);
    struct site *(*wait_begins)(const volatile void *lock, const void *call_site);
    void (*wait_ends)(struct site *site, bool acquired, uint64_t waited, unsigned parks,
                      uint64_t budget);
    void (*lock_gone)(const volatile void *lock);
    int (*name)(const volatile void *lock, const char *name);
    int (*write)(const char *destination);
};

static int start(void)
{
    return CURRENT.start();
}

static void configure(const char *destination, uint64_t interval)
{
    CURRENT.configure(destination, interval, PRESENT_STDERR);
}

static struct site *wait_begins(const volatile void *lock, const void *call_site)
{
    return spk_site_for((uintptr_t)lock, KIND_SPINPARK, (uintptr_t)call_site);
}

static void wait_ends(struct site *site, bool acquired, uint64_t waited, unsigned parks,
                      uint64_t budget)
{
    spk_site_count(site, &(struct wait){acquired, parks, waited, budget});
}

static void lock_gone(const volatile void *lock)
{
    CURRENT.lock_gone(lock);
}

static int write_now(const char *destination)
{
    return CURRENT.write(destination);
}

EXPORTED const struct report_interface_1 spinpark_report_interface_1 = {
    start, configure, wait_begins, wait_ends, lock_gone, spk_lock_name, write_now};
