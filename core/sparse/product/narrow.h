/* Short rows whose columns lie close together, as in a tridiagonal matrix, where setting up any other method costs more
 * than the row. The sums are a ring of 64, and the bits of one register say which were reached. The loop is here so
 * that semiring.c can compile it for each inlined semiring. */
#pragma once

#include "core/sparse/product/multiplier.h"

/* Past this many products, methods that use vectors are faster. */
enum { NARROW_WIDTH = 64, NARROW_PRODUCTS = 32 };

/* sums[column] = add(sums[column], multiply(factor, values[entry])) */
typedef void Accumulate(void *sums, size_t column, Element factor, const void *values, Offset entry);

/* Takes rows from `row` on until one is not narrow. `rows` must have room. A row of one
 * term says nothing of locality, and is better scaled in a batch. */
static ALWAYS_INLINE void multiply_narrow_rows(Accumulate *accumulate, size_t size, const Plan *plan, Index row,
                                               Index end_row, Element identity, Rows *rows) {
    const Matrix left = plan->left, right = plan->right;
    Element sums[NARROW_WIDTH];
    for (size_t slot = 0; slot < NARROW_WIDTH; slot++) value_copy(size, sums, slot, &identity, 0);
    Index *indices = rows_indices(rows);
    void *values = rows->values.data;
    Offset entries = rows->entries, *ends = rows_starts(rows) + rows->count + 1;
    const Index first_row = row;
    for (; row < end_row && matrix_row_length(&left, row) - 2 < NARROW_PRODUCTS; row++) {
        uint64_t reached = 0, products = 0;
        Index low = NO_INDEX, last = 0;
        for (Offset term = left.row_start[row]; term < left.row_start[row + 1]; term++) {
            Offset begin = right.row_start[left.indices[term]], end = right.row_start[left.indices[term] + 1];
            if (begin == end || (products += end - begin) > NARROW_PRODUCTS) continue;
            low = MINIMUM(low, right.indices[begin]);
            last = MAXIMUM(last, right.indices[end - 1]);
            Element factor;
            value_copy(size, &factor, 0, left.values, term);
            for (Offset entry = begin; entry < end; entry++) {
                size_t slot = right.indices[entry] % NARROW_WIDTH;
                accumulate(sums, slot, factor, right.values, entry);
                reached |= (uint64_t)1 << slot;
            }
        }
        if (products - 1 >= NARROW_PRODUCTS || last - low >= NARROW_WIDTH) break;
        unsigned turn = low % NARROW_WIDTH;
        for (reached = reached >> turn | reached << -turn % NARROW_WIDTH; reached; reached &= reached - 1) {
            Index column = low + (Index)__builtin_ctzll(reached);
            indices[entries] = column;
            value_copy(size, values, entries++, sums, column % NARROW_WIDTH);
            value_copy(size, sums, column % NARROW_WIDTH, &identity, 0);
        }
        *ends++ = entries;
    }
    rows->entries = entries;
    rows->count += row - first_row;
}
