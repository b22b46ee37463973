/* Watches programs being started, so that one that cannot be followed can be named. */
#include "watch.h"

#include <alloca.h>
#include <stdarg.h>

typedef int executor(const char *program, char *const *arguments, char *const *environment);

static int execute(executor *function, const char *program, char *const *arguments,
                   char *const *environment)
{
    const unsigned ticket = RECORDER.launching(program, false);
    const int result = function(program, arguments, environment);

    RECORDER.launched(ticket, 0);
    return result;
}

EXPORTED int execve(const char *path, char *const arguments[], char *const environment[])
{
    return execute(next()->execve, path, arguments, environment);
}

EXPORTED int execvpe(const char *name, char *const arguments[], char *const environment[])
{
    return execute(next()->execvpe, name, arguments, environment);
}

EXPORTED int execv(const char *path, char *const arguments[])
{
    return execute(next()->execve, path, arguments, environ);
}

EXPORTED int execvp(const char *name, char *const arguments[])
{
    return execute(next()->execvpe, name, arguments, environ);
}

EXPORTED int fexecve(int fd, char *const arguments[], char *const environment[])
{
    const unsigned ticket = RECORDER.launching(arguments[0] ? arguments[0] : "", false);
    const int result = next()->fexecve(fd, arguments, environment);

    RECORDER.launched(ticket, 0);
    return result;
}

/* The arguments go on the stack, because the child of a vfork() must not allocate. */
static int execute_list(executor *function, const char *program, const char *first, va_list rest,
                        bool ends_with_environment)
{
    size_t count = 1;
    va_list counted;

    va_copy(counted, rest);
    for (const char *each = first; each; each = va_arg(counted, const char *))
        count++;
    va_end(counted);

    char **arguments = alloca(count * sizeof *arguments);
    arguments[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(rest, char *);
    return execute(function, program, arguments,
                   ends_with_environment ? va_arg(rest, char **) : environ);
}

#define WRAP_LIST_FORM(name, vector_form, ends_with_environment)                                   \
    EXPORTED int name(const char *program, const char *first, ...)                                 \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        const int result =                                                                         \
            execute_list(next()->vector_form, program, first, rest, ends_with_environment);        \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

WRAP_LIST_FORM(execl, execve, false)
WRAP_LIST_FORM(execle, execve, true)
WRAP_LIST_FORM(execlp, execvpe, false)

#define WRAP_SPAWN(name)                                                                           \
    EXPORTED int name(                                                                             \
        pid_t *process, const char *program, const posix_spawn_file_actions_t *actions,            \
        const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[])   \
    {                                                                                              \
        pid_t own = 0;                                                                             \
        pid_t *child = process ? process : &own;                                                   \
        const unsigned ticket = RECORDER.launching(program, true);                                 \
        const int error =                                                                          \
            next()->name(child, program, actions, attributes, arguments, environment);             \
        RECORDER.launched(ticket, error ? 0 : *child);                                             \
        return error;                                                                              \
    }

WRAP_SPAWN(posix_spawn)
WRAP_SPAWN(posix_spawnp)
