/* Vectors of four 8-byte values. */
#pragma once

#include <stdint.h>

typedef uint64_t WordLanes __attribute__((vector_size(4 * sizeof(uint64_t)), aligned(8), may_alias));
typedef double FloatLanes __attribute__((vector_size(sizeof(WordLanes))));

/* An initializer: all ones in each lane whose bit is set. */
#define LANE_MASK(bits)                                                                                                \
    { -(uint64_t)((bits)&1), -(uint64_t)((bits) >> 1 & 1), -(uint64_t)((bits) >> 2 & 1), -(uint64_t)((bits) >> 3 & 1) }
