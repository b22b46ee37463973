/* Drives the notes of read locks from threads that are made to share a row. */
#include "sync/reader_table.h"

#include "cases.h"
#include "tasks.h"
#include "timing.h"

#define THREADS 3

static struct reader_row row;

/* The tags differ only in low bits, so they compete for a place. The last is of a private lock. */
static void *keep_noting(void *number)
{
    const uint32_t own = (uint32_t)(uintptr_t)number + 1;
    const struct reader self = {&row, own << TAG_SHIFT, own < THREADS};

    for (const uint64_t until = now_ns() + MS(300); now_ns() < until; note_release(self)) {
        note_hold(self);
        CHECK(spk_note_find(&row, self.tag));
    }
    return NULL;
}

TEST(threads_that_share_a_row_lose_no_note_of_a_shared_lock)
{
    pthread_t threads[THREADS];

#ifdef ARCH_ONLY_LOADS_AND_CLEARS
    skip("this CPU has no compare-and-swap");
#endif
    for (uintptr_t i = 0; i < THREADS; i++)
        threads[i] = start_thread(keep_noting, (void *)i);
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
    for (int i = 0; i < ROW_NOTES; i++)
        CHECK_EQUAL(row.notes[i], 0);
}
