#include "launches.h"

#include "base/text.h"
#include "shared.h"

#include <unistd.h>

unsigned spk_launch_begins(struct recording *recording, const char *program, bool in_new_process)
{
    const int32_t process = in_new_process ? -getpid() : getpid();

    for (unsigned ticket = 0; ticket < LAUNCH_RECORDS; ticket++) {
        struct launch_record *launch = &recording->launches[ticket];
        if (LOAD(launch->process) == 0 && CLAIM(launch->process, 0, process)) {
            struct text text = spk_text_in(launch->program, sizeof launch->program);
            spk_text_add(&text, "%s", program);
            return ticket;
        }
    }
    ADD(recording->head.unnamed_launches, 1);
    return LAUNCH_RECORDS;
}

static void strike_out_unnamed(struct recording *recording)
{
    for (uint64_t count; (count = LOAD(recording->head.unnamed_launches)) > 0;)
        if (CLAIM(recording->head.unnamed_launches, count, count - 1))
            return;
}

void spk_launch_ends(struct recording *recording, unsigned ticket, long process)
{
    if (ticket >= LAUNCH_RECORDS) {
        if (!process)
            strike_out_unnamed(recording);
    } else if (process) {
        /* This fails if the child has joined already. */
        (void)CLAIM(recording->launches[ticket].process, -getpid(), (int32_t)process);
    } else {
        STORE(recording->launches[ticket].process, 0);
    }
}

static bool strike_out(struct recording *recording, int32_t process)
{
    for (unsigned ticket = 0; process && ticket < LAUNCH_RECORDS; ticket++) {
        struct launch_record *launch = &recording->launches[ticket];
        if (LOAD(launch->process) == process && CLAIM(launch->process, process, 0))
            return true;
    }
    return false;
}

void spk_launch_joined(struct recording *recording)
{
    /* The parent may fill in this process's id at any moment, so that is looked for again. */
    if (!strike_out(recording, getpid()) && !strike_out(recording, -getppid()) &&
        !strike_out(recording, getpid()))
        strike_out_unnamed(recording);
}
