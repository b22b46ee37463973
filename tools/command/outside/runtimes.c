#include "runtimes.h"

#include <ctype.h>

/* From the system call out to the function that tells. */
#define FRAMES_OF_A_WRAPPER 6
#define FRAMES_OF_A_RUNTIME 10

bool has_word(const char *name, const char *word)
{
    for (const char *at = name; (at = strstr(at, word)); at++)
        if (at == name || !islower((unsigned char)at[-1]) || !islower((unsigned char)*at))
            return true;
    return false;
}

bool is_within(struct target *target, const struct trace *trace, size_t frames, const char *word)
{
    for (size_t i = 0; i < trace->depth && i < frames; i++)
        if (has_word(function_at(target, trace->frames[i]), word))
            return true;
    return false;
}

static bool is_within_any(struct target *target, const struct trace *trace,
                          const char *const *words)
{
    while (*words && !is_within(target, trace, FRAMES_OF_A_WRAPPER, *words))
        words++;
    return *words != NULL;
}

bool is_within_condition(struct target *target, const struct trace *trace)
{
    static const char *const words[] = {"cond_", "condvar", "Condvar", "CondVar", NULL};
    return is_within_any(target, trace, words);
}

bool is_within_lock(struct target *target, const struct trace *trace)
{
    static const char *const words[] = {"lock_contended", "read_contended",      "write_contended",
                                        "g_mutex_lock",   "__cxa_guard_acquire", NULL};
    return is_within_any(target, trace, words);
}

const char *runtime_lock_name(struct target *target, const struct trace *trace, uint64_t futex)
{
    static const struct {
        const char *word; /* of a symbol, as it is mangled */
        const char *name;
    } runtimes[] = {
        {"ObjectMonitor5enter", "Java's monitors"},
        {"ObjectMonitor6EnterI", "Java's monitors"},
        {"take_gil", "Python's GIL"},
        {"Mutex12LockSlowLoop", "Abseil's mutexes"},
        {"RawMutex9lock_slow", "parking_lot's locks"},
        {"lock_exclusive_slow", "parking_lot's locks"},
        {"lock_shared_slow", "parking_lot's locks"},
    };

    for (size_t i = 0; i < sizeof runtimes / sizeof *runtimes; i++)
        if (is_within(target, trace, FRAMES_OF_A_RUNTIME, runtimes[i].word))
            return runtimes[i].name;

    /* A stripped Python has no name for take_gil(), but does export the variable with the GIL. */
    if (strcmp(function_at(target, futex), "_PyRuntime") == 0)
        return "Python's GIL";
    return NULL;
}

bool is_within_python_lock(struct target *target, const struct trace *trace)
{
    return is_within(target, trace, FRAMES_OF_A_WRAPPER, "PyThread_acquire_lock");
}
