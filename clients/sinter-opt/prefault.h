/* The optimizer uses one core, and a large module spends a good part of it on page faults. A second core takes them. */
#pragma once

#include "core/support/budget.h"

typedef struct Prefaulter {
    MemoryPool pool;
    pthread_t thread;
    size_t bytes_left;
    atomic_bool should_stop;
    bool is_running;
} Prefaulter;

/* Needs all zeros. Gives `budget` a pool, if the input is large enough to gain from it. */
void prefaulter_start(Prefaulter *prefaulter, Budget *budget, size_t input_length);
/* Once the memory that was allocated since the start has been freed. */
void prefaulter_stop(Prefaulter *prefaulter, Budget *budget);
