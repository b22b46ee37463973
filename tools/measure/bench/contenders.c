/* A contender is a shared object and an environment. */
#include "bench.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Meson writes BUILT_LIBRARIES, as definitions, and ROUND_PROGRAM. */
#include "bench_paths.h"

static const char *const built_in[] = {
    BUILT_LIBRARIES,
    /* The limit on spinners that a machine with four CPUs or more gets. */
    "spinpark-3-slots=spinpark,SPINNERS=3",
    "fixed-0=spinpark,ADAPT=off,SPIN_MAX=0",
    "fixed-1us=spinpark,ADAPT=off,SPIN_MAX=1us",
    "fixed-5us=spinpark,ADAPT=off,SPIN_MAX=5us",
    "fixed-25us=spinpark,ADAPT=off,SPIN_MAX=25us",
    "fixed-200us=spinpark,ADAPT=off,SPIN_MAX=200us",
    "park-sleep=spinpark,PARK=sleep",
    "report-on=reporting,REPORT=stderr",
};

static struct contender contenders[MOST_CONTENDERS];
static unsigned defined;

static struct contender *labelled(const char *label)
{
    for (unsigned i = defined; i-- > 0;)
        if (strcmp(contenders[i].label, label) == 0)
            return &contenders[i];
    return NULL;
}

const struct contender *define_contender(const char *definition)
{
    if (defined == MOST_CONTENDERS)
        errx(EXIT_USAGE, "more than %d locks", MOST_CONTENDERS);
    char *rest = strdup(definition);
    struct contender *contender = &contenders[defined];
    contender->label = strsep(&rest, "=");
    contender->library = strsep(&rest, ",");
    if (!contender->library || !*contender->label || strpbrk(contender->label, " ,"))
        errx(EXIT_USAGE, "'%s' is not LABEL=LIBRARY[,SETTING=VALUE]...", definition);

    unsigned settings = 0;
    const struct contender *base = labelled(contender->library);
    if (base) {
        contender->library = base->library;
        for (; base->settings[settings]; settings++)
            contender->settings[settings] = base->settings[settings];
    }
    while (rest) {
        const char *setting = strsep(&rest, ",");
        if (settings == MOST_SETTINGS || !strchr(setting, '='))
            errx(EXIT_USAGE, "'%s': up to %d of SETTING=VALUE may follow the library", definition,
                 MOST_SETTINGS);
        if (asprintf(&contender->settings[settings++], "SPINPARK_%s", setting) < 0)
            err(EXIT_FAILURE, "asprintf");
    }
    defined++;
    return contender;
}

void define_built_in_contenders(void)
{
    for (size_t i = 0; i < COUNT(built_in); i++)
        define_contender(built_in[i]);
}

const struct contender *find_contender(const char *label)
{
    struct contender *contender = labelled(label);
    if (!contender)
        errx(EXIT_USAGE, "no lock is called '%s'", label);
    if (access(contender->library, R_OK) == 0)
        return contender;
    if (!contender->missed)
        warnx("%s is missing and left out: %s", label,
              *contender->library ? contender->library : "what it needs was not found by Meson");
    contender->missed = true;
    return NULL;
}

/* Nothing is inherited that could tune a lock, and a misspelt setting ends the round. */
static void become_round(const struct contender *contender, const char *const *arguments)
{
    const char *group = getenv("BENCH_CGROUP");
    clearenv();
    if (group)
        setenv("BENCH_CGROUP", group, 1);
    setenv("SPINPARK_STRICT", "on", 1);
    for (char *const *setting = contender->settings; *setting; setting++)
        putenv(*setting);
    execv(ROUND_PROGRAM, (char *const *)arguments);
    warn("%s", ROUND_PROGRAM);
    _exit(EXIT_FAILURE);
}

bool run_round(const struct contender *contender, const char *cell, unsigned milliseconds,
               double metrics[METRICS], const char **reason)
{
    /* Calibrated once, so that every lock gets the same work. */
    static char steps[24];
    if (!*steps)
        snprintf(steps, sizeof steps, "%u", (unsigned)steps_per_microsecond());
    char length[24];
    snprintf(length, sizeof length, "%u", milliseconds);

    int ends[2];
    const pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child < 0)
        err(EXIT_FAILURE, "cannot start a round");
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        become_round(contender, (const char *const[]){"bench-round", contender->library, cell,
                                                      length, steps, NULL});
    }
    close(ends[1]);
    int status = 0;
    waitpid(child, &status, 0);
    char line[256] = "";
    const bool printed = read(ends[0], line, sizeof line - 1) > 0;
    close(ends[0]);

    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SKIP) {
        *reason = strndup(line, strcspn(line, "\n"));
        return false;
    }
    if (status != 0 || !printed)
        errx(EXIT_FAILURE, "%s failed in %s%s%s", contender->label, cell,
             WIFSIGNALED(status) ? ": " : "",
             WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "");
    char *field = line;
    for (int metric = 0; metric < METRICS; metric++)
        metrics[metric] = strtod(field, &field);
    return true;
}
