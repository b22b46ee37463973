/* Programs that inherit a seccomp filter from the one that starts them. */
#include "cases.h"
#include "filters.h"

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>

/* Whether a program that inherits such a filter would have the preload. */
static bool heirs_keep_preload(long fatal_call)
{
    forbid_only(fatal_call);

    const char *preloads = getenv("LD_PRELOAD");
    return preloads && strstr(preloads, "spinpark");
}

static void *execute_with_earlier_environment(void *fatal_call)
{
    char *earlier[] = {NULL, NULL};

    for (char **entry = environ; *entry; entry++)
        earlier[0] = strncmp(*entry, "LD_PRELOAD=", 11) == 0 ? *entry : earlier[0];
    forbid_only(*(const long *)fatal_call);
    CHECK_EQUAL(execvpe("true", (char *[]){"true", NULL}, earlier), 0);
    return NULL;
}

TEST(a_program_survives_an_inherited_filter_that_lacks_any_one_call)
{
    static const long calls[] = {SYS_madvise, SYS_sched_getaffinity, SYS_sched_yield, SYS_futex};

    if (is_emulated())
        skip("seccomp filters are not available");
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        join_process(start_process(execute_with_earlier_environment, (void *)&calls[i]));
}

TEST(a_program_that_inherits_a_filter_survives_and_keeps_the_preload_if_it_can)
{
    CHECK_EQUAL(heirs_keep_preload(SYS_reboot), is_preloaded());
    CHECK(!heirs_keep_preload(SYS_sched_getaffinity));
    CHECK_EQUAL(execlp("true", "true", (char *)NULL), 0);
}

/* Succeeds only if the rest of the environment, and of LD_PRELOAD, has come through. */
#define SCRIPT "test \"$OTHER\" = kept && case $LD_PRELOAD in *libm.so.6) ;; *) exit 1 ;; esac"
#define SHELL  "/bin/sh"

enum way {
    BY_EXECVE,
    BY_EXECVPE,
    BY_EXECLE,
    BY_FEXECVE,
    BY_EXECVEAT,
    BY_SYS_EXECVE,
    BY_SYS_EXECVEAT,
    BY_SPAWN,
    BY_SPAWNP,
    BY_EXECV, /* from here on the copy is put back in `environ` */
    BY_EXECVP,
    BY_EXECL,
    BY_EXECLP,
    BY_SYSTEM,
    BY_POPEN,
    WAYS
};

/* Returns the status of a child, or -1. */
static long start_shell(enum way way, char **environment)
{
    char *const words[] = {"sh", "-c", SCRIPT, NULL};
    pid_t child = 0;

    if (way >= BY_EXECV)
        environ = environment;
    /* NOLINTBEGIN(cert-env33-c): the shell is what is being tested */
    switch (way) {
    case BY_EXECVE:
        return execve(SHELL, words, environment);
    case BY_EXECVPE:
        return execvpe("sh", words, environment);
    case BY_EXECLE:
        return execle(SHELL, "sh", "-c", SCRIPT, (char *)NULL, environment);
    case BY_FEXECVE:
        return fexecve(open(SHELL, O_RDONLY), words, environment);
    case BY_EXECVEAT:
#if __GLIBC_PREREQ(2, 34)
        return execveat(AT_FDCWD, SHELL, words, environment, 0);
#endif
    case BY_SYS_EXECVEAT:
        return syscall(SYS_execveat, AT_FDCWD, SHELL, words, environment, 0);
    case BY_SYS_EXECVE:
        return syscall(SYS_execve, SHELL, words, environment);
    case BY_SPAWN:
        return posix_spawn(&child, SHELL, NULL, NULL, words, environment) ? -1 : await_exit(child);
    case BY_SPAWNP:
        return posix_spawnp(&child, "sh", NULL, NULL, words, environment) ? -1 : await_exit(child);
    case BY_EXECV:
        return execv(SHELL, words);
    case BY_EXECVP:
        return execvp("sh", words);
    case BY_EXECL:
        return execl(SHELL, "sh", "-c", SCRIPT, (char *)NULL);
    case BY_EXECLP:
        return execlp("sh", "sh", "-c", SCRIPT, (char *)NULL);
    case BY_SYSTEM:
        return system(SCRIPT);
    default:
        return pclose(popen(SCRIPT, "r"));
    }
    /* NOLINTEND(cert-env33-c) */
}

static void *start_with_deep_copy(void *way)
{
    static char preloads[PATH_MAX];
    static char *copy[] = {"OTHER=kept", preloads, NULL};
    const char *own = getenv("LD_PRELOAD");

    CHECK(snprintf(preloads, sizeof preloads, "LD_PRELOAD=%s:libm.so.6", own ? own : "") > 0);
    forbid_only(SYS_sched_getaffinity);
    CHECK_EQUAL(start_shell(*(enum way *)way, copy), 0);
    return NULL;
}

TEST(a_program_survives_a_filter_and_an_environment_from_before_it_however_it_is_started)
{
    if (is_emulated())
        skip("seccomp filters are not available");
    for (enum way way = 0; way < WAYS; way++)
        join_process(start_process(start_with_deep_copy, &way));
}

TEST(exec_with_bad_arguments_gets_the_error_of_libc_or_the_kernel)
{
    char *const *volatile none = NULL;
    char *const *volatile wild = (char *const *)8;
    const int shell = open(SHELL, O_RDONLY);

    if (is_emulated())
        skip("the emulator has errors of its own");
    CHECK_EQUAL(fexecve(shell, none, environ), -1); /* NOLINT(*NonNullParamChecker) */
    CHECK_EQUAL(errno, EINVAL);
    CHECK_EQUAL(fexecve(shell, wild, environ), -1);
    CHECK_EQUAL(errno, EFAULT);
    CHECK_EQUAL(execv(SHELL, wild), -1);
    CHECK_EQUAL(errno, EFAULT);
    CHECK_EQUAL(execve(SHELL, (char *[]){"sh", NULL}, wild), -1);
    CHECK_EQUAL(errno, EFAULT);
}

#ifdef __x86_64__
__asm__(".symver old_spawn,posix_spawn@GLIBC_2.2.5");
__typeof__(posix_spawn) old_spawn;
#endif

TEST(only_the_old_posix_spawn_runs_a_script_that_names_no_shell)
{
#ifdef __x86_64__
    const int script = memfd_create("script", 0);
    char path[32];
    char *const words[] = {path, NULL};
    pid_t child = 0;

    CHECK(dprintf(script, "exit 0\n") > 0 && snprintf(path, sizeof path, "/dev/fd/%d", script) > 0);
    CHECK_EQUAL(posix_spawn(&child, path, NULL, NULL, words, environ), ENOEXEC);
    CHECK_EQUAL(old_spawn(&child, path, NULL, NULL, words, environ), 0);
    join_process(child);
#else
    skip("this test knows the old version's name on x86-64 only");
#endif
}
