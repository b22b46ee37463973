/* Drives the notes of read locks from threads that are made to share a row. */
#include "sync/reader_table.h"

#include "cases.h"
#include "tasks.h"
#include "timing.h"

#define THREADS 3

static struct reader_row row;

/* The tags all have one usual place, and the first and the last thread have the same tag. */
static void *keep_noting(void *number)
{
    const uint32_t own = (uint32_t)(uintptr_t)number;
    const struct reader self = {&row, (own % 2 + 1) << TAG_SHIFT, 2 * own + 1};

    for (const uint64_t until = now_ns() + MS(300); now_ns() < until; note_release(self)) {
        note_hold(self);
        CHECK(spk_note_find(&row, self.tag));
    }
    return NULL;
}

TEST(threads_that_share_a_row_lose_no_note_and_leave_none)
{
    pthread_t threads[THREADS];

#ifdef ARCH_ONLY_LOADS_AND_CLEARS
    skip("this CPU has no compare-and-swap");
#endif
    for (uint32_t user = 1; user <= 3; user += 2) {
        note_hold((struct reader){&row, 0, user});
        note_release((struct reader){&row, 0, user});
    }
    for (uintptr_t i = 0; i < THREADS; i++)
        threads[i] = start_thread(keep_noting, (void *)i);
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
    for (int i = 0; i < ROW_NOTES; i++)
        CHECK_EQUAL(row.notes[i], 0);
}
