#include "watched.h"

#include "../common.h"
#include "tasks.h"

#include <stdlib.h>

static int by_id(const void *first, const void *second)
{
    return *(const pid_t *)first - *(const pid_t *)second;
}

struct watched *watched_by_id(struct watch_list list, pid_t id)
{
    return list.all ? bsearch(&id, list.all, list.count, sizeof *list.all, by_id) : NULL;
}

struct watched *watched_by_inner_id(struct watch_list list, pid_t inner_id)
{
    for (size_t i = 0; inner_id && i < list.count; i++)
        if (list.all[i].inner_id == inner_id)
            return &list.all[i];
    return NULL;
}

void update_watch_list(struct watch_list *list, pid_t process)
{
    size_t count = 0;
    pid_t *ids = list_tasks(process, &count);
    const struct watch_list fresh = {allocate(count, sizeof *fresh.all), count};

    if (ids)
        qsort(ids, count, sizeof *ids, by_id);
    for (size_t i = 0; ids && i < count; i++) {
        const struct watched *old = watched_by_id(*list, ids[i]);
        struct task_status status;

        if (old)
            fresh.all[i] = *old;
        else
            fresh.all[i] = (struct watched){
                .id = ids[i], .inner_id = read_task_status(ids[i], &status) ? status.inner_id : 0};
    }
    free(ids);
    free(list->all);
    *list = fresh;
}
