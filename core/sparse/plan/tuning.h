/* The thresholds of chains and products. None changes a result; tests shrink them to reach every path on small input.
 *
 * Cost is counted in products, plus one for each entry and each row of the left operand: about a nanosecond each. */
#pragma once

#include "core/sparse/matrix.h"

typedef struct Tuning {
    uint64_t block_cost;   /* a block's entries stay in the second-level cache, yet outweigh its turn at the lock */
    uint64_t thread_cost;  /* waking a thread takes about as long as this much work */
    uint64_t split_cost;   /* a row above this may be shared between threads, and polls the budget as it goes */
    Index dense_width;     /* an accumulator this wide stays in the last-level cache, and is always affordable */
    Offset first_capacity; /* entries of a result after which its final size can be extrapolated */
    const char *method;    /* if set, this method is used wherever it can be, and others only where it cannot */
    bool generic;          /* no specialised semirings */
} Tuning;

#define DEFAULT_TUNING                                                                                                 \
    ((Tuning){.block_cost = 1 << 15,                                                                                   \
              .thread_cost = 1 << 16,                                                                                  \
              .split_cost = 1 << 19,                                                                                   \
              .dense_width = 1 << 19,                                                                                  \
              .first_capacity = 1 << 17})
