/* What the threads of a process were doing when they were looked at. It lasts until the exit. */
#ifndef SPK_COMMAND_SURVEY_H
#define SPK_COMMAND_SURVEY_H

#include "../outside/waits.h"

struct process {
    pid_t id;
    pid_t inner_id; /* in its own PID namespace */
    const char *program;
    bool is_forked;   /* it has not started a program of its own */
    bool is_readable; /* if not, its target is empty */
    struct target target;
};

struct thread {
    pid_t id;
    pid_t inner_id;
    char name[64];
    struct process *process;
    bool is_stopped;      /* by job control */
    bool wants_registers; /* only they can tell the rest */
    unsigned looks_as_runner;
    struct system_call call;
    const char *object; /* the file or socket of the call, or NULL */
    struct trace trace; /* empty if it could not be had */
    struct thread_wait wait;
    struct lock *awaited; /* see locks.h */
};

struct survey {
    const char *core_path;      /* NULL if the process is alive */
    struct process **processes; /* the first is the one that was asked about */
    size_t process_count;
    struct thread **threads; /* all of the first process, and the holders in others */
    size_t thread_count;
    void *threads_by_inner_id;
    const char **notes; /* on what could not be seen */
    size_t note_count;
    uint64_t last_look_at;
};

/* These fail, with the reason, if there is nothing to look at. */
struct survey survey_process(pid_t id);
struct survey survey_core(const char *path);

/* A thread that has been looked at, or NULL. */
struct thread *known_thread(const struct survey *survey, const struct process *process,
                            pid_t inner_id);

/* Looks at a living thread of any process, unless that has been done. NULL if it has exited. */
struct thread *survey_thread(struct survey *survey, pid_t id);

/* For when every thread that matters has been looked at. */
void note_missed_runners(struct survey *survey);

#endif
