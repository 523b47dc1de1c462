/* Batcher's bitonic sort in AVX2 registers. It takes no branch that depends on the keys. */
#pragma once

#include "core/sparse/matrix.h"

/* Its cost a key grows with the square of the logarithm, and passes a radix sort's about here. */
enum { NETWORK_BITS = 9, NETWORK_SIZE = 1 << NETWORK_BITS };

/* Sorts the keys (columns[i] - low) >> dropped_bits << NETWORK_BITS | i, which must fit in 32 bits, for i below
 * count <= NETWORK_SIZE. `columns` needs the slack of a Scratch, and `keys` an alignment of 32. Only where cpu_use_avx2
 * holds. */
void network_sort(const Index *columns, size_t count, Index low, unsigned dropped_bits, uint32_t keys[NETWORK_SIZE]);
