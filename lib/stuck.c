#include "stuck.h"

void spk_stuck_begin(const volatile void *lock, uint64_t waited, const void *call_site)
{
    (void)lock, (void)waited, (void)call_site;
}

void spk_stuck_end(const volatile void *lock, bool acquired)
{
    (void)lock, (void)acquired;
}

void spk_stuck_note_holder(const volatile void *lock)
{
    (void)lock;
}

void spk_stuck_forget_holder(const volatile void *lock)
{
    (void)lock;
}
