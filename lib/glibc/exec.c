/* Wraps the functions of libc that start a program, for exec.h and heirs.h. */
#include "exec.h"

#include "base/checkers.h"
#include "heirs.h"
#include "looked_up.h"

#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static struct {
    volatile uintptr_t execv, execvp, execve, execvpe, fexecve, execveat;
    volatile uintptr_t posix_spawn, posix_spawnp, system, popen;
} next;
RACES_BY_DESIGN(next);

#define NEXT(name) LOOKED_UP(next, spk_look_up_next, name)

/* On some libcs a look-up takes the loader's lock, which a handler or a vfork() child must not. */
__attribute__((constructor)) static void look_up_early(void)
{
    (void)NEXT(execv), (void)NEXT(execvp), (void)NEXT(execve), (void)NEXT(execvpe);
    (void)NEXT(fexecve), (void)NEXT(posix_spawn), (void)NEXT(posix_spawnp);
    (void)spk_look_up_next(&next.execveat, "execveat");
}

static int note_return(unsigned ticket, int result)
{
    spk_after_exec(ticket, 0);
    return result;
}

/* ---- With an environment. The program may have copied that before it confined itself. ---- */

typedef int executor(const char *program, char *const *arguments, char *const *environment);

static int execute(executor *function, const char *program, char *const *arguments,
                   char *const *environment)
{
    const unsigned ticket = spk_before_exec(program, arguments, false);

    PREPARE_FOR_HEIR(environment);
    return note_return(ticket, function(program, arguments, environment));
}

EXPORTED int execve(const char *path, char *const arguments[], char *const environment[])
{
    return execute(NEXT(execve), path, arguments, environment);
}

EXPORTED int execvpe(const char *name, char *const arguments[], char *const environment[])
{
    return execute(NEXT(execvpe), name, arguments, environment);
}

EXPORTED int fexecve(int fd, char *const arguments[], char *const environment[])
{
    const unsigned ticket = spk_before_exec(NULL, arguments, false);

    PREPARE_FOR_HEIR(environment);
    return note_return(ticket, NEXT(fexecve)(fd, arguments, environment));
}

#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 34)
EXPORTED int execveat(int directory, const char *path, char *const arguments[],
                      char *const environment[], int flags)
{
    const unsigned ticket = spk_before_exec(NULL, arguments, false);

    PREPARE_FOR_HEIR(environment);
    return note_return(ticket, NEXT(execveat)(directory, path, arguments, environment, flags));
}
#endif

#define WRAP_SPAWN(name)                                                                           \
    GLIBC_SPAWN_WRAPPER(                                                                           \
        int, name,                                                                                 \
        (pid_t * process, const char *program, const posix_spawn_file_actions_t *actions,          \
         const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[])) \
    {                                                                                              \
        pid_t own = 0;                                                                             \
        pid_t *child = process ? process : &own;                                                   \
        const unsigned ticket = spk_before_exec(program, arguments, true);                         \
        PREPARE_FOR_HEIR(environment);                                                             \
        const int error = NEXT(name)(child, program, actions, attributes, arguments, environment); \
        spk_after_exec(ticket, error ? 0 : *child);                                                \
        return error;                                                                              \
    }

WRAP_SPAWN(posix_spawn)
WRAP_SPAWN(posix_spawnp)

/* ---- With `environ`, which the program may have restored from such a copy ---- */

static int execute_in_environ(bool searches, const char *program, char *const *arguments)
{
    if (spk_has_left_ld_preload())
        return execute(searches ? NEXT(execvpe) : NEXT(execve), program, arguments, environ);

    const unsigned ticket = spk_before_exec(program, arguments, false);
    return note_return(ticket, (searches ? NEXT(execvp) : NEXT(execv))(program, arguments));
}

EXPORTED int execv(const char *path, char *const arguments[])
{
    return execute_in_environ(false, path, arguments);
}

EXPORTED int execvp(const char *name, char *const arguments[])
{
    return execute_in_environ(true, name, arguments);
}

EXPORTED int system(const char *command)
{
    if (spk_has_left_ld_preload())
        spk_leave_ld_preload();
    return NEXT(system)(command);
}

EXPORTED FILE *popen(const char *command, const char *mode)
{
    if (spk_has_left_ld_preload())
        spk_leave_ld_preload();
    return NEXT(popen)(command, mode);
}

/* ---- With a list of arguments ---- */

enum list_form {
    WITH_PATH,
    WITH_NAME,
    WITH_ENVIRONMENT
};

/* The arguments go on the stack, because the child of a vfork() must not allocate. */
static int execute_list(enum list_form form, const char *program, const char *first, va_list rest)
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
    return form == WITH_ENVIRONMENT
               ? execute(NEXT(execve), program, arguments, va_arg(rest, char **))
               : execute_in_environ(form == WITH_NAME, program, arguments);
}

#define WRAP_LIST_FORM(name, form)                                                                 \
    EXPORTED int name(const char *program, const char *first, ...)                                 \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        const int result = execute_list(form, program, first, rest);                               \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

WRAP_LIST_FORM(execl, WITH_PATH)
WRAP_LIST_FORM(execle, WITH_ENVIRONMENT)
WRAP_LIST_FORM(execlp, WITH_NAME)
