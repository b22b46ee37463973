/* own_malloc.c replaces malloc with one that takes the lock under test. */
#ifndef TESTS_OWN_MALLOC_H
#define TESTS_OWN_MALLOC_H

/* While set, an allocation by this thread fails the test. */
extern __thread int allocation_is_forbidden;

#endif
