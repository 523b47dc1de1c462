/* Sorts columns together with where each came from. */
#pragma once

#include "core/sparse/matrix.h"

static inline uint64_t sort_key(Index column, Index position) { return (uint64_t)column << 32 | position; }
static inline Index sort_key_column(uint64_t key) { return (Index)(key >> 32); }
static inline Index sort_key_position(uint64_t key) { return (Index)key; }

/* Stable, by column; every column is below `limit`. Returns whichever of the two arrays holds the result, which is
 * unsorted if the budget called a stop. */
uint64_t *radix_sort(Budget *budget, uint64_t *keys, uint64_t *spare, size_t count, Index limit);
