/* A large module would spend a good part of its time on page faults. A pool lets each batch reuse the pages of the
 * last, and while one core works on a module that is taken whole, a second faults in the pages that it will need next.
 */
#pragma once

#include "core/support/budget.h"

typedef struct Prefaulter {
    MemoryPool pool;
    pthread_t thread;
    size_t expected_bytes;
    atomic_bool should_stop;
    bool is_running;
} Prefaulter;

/* Needs all zeros. Gives `budget` a pool, if the input is large enough to gain from it. */
void prefaulter_start(Prefaulter *prefaulter, Budget *budget, size_t input_length, bool is_batched);
/* Once the memory that was allocated since the start has been freed. */
void prefaulter_stop(Prefaulter *prefaulter, Budget *budget);
