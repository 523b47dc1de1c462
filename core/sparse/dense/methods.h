/* The methods that dense.c chooses among. Shapes fit, and `result` has room for every value. */
#pragma once

#include "core/sparse/chain.h"
#include "core/sparse/dense/dense.h"

/* Plus-times in one of PLUS_TIMES_TYPES, where integers wrap. Sparse operands have plain axes. */

/* For a `right` stored by rows. */
typedef Status SparseMethod(Task *task, const Matrix *left, DenseMatrix right, void *result, bool *has_nan);
/* left x right. */
SparseMethod multiply_by_gathering;
/* Some rows of that, on this thread. A NaN may have any bits. */
void gather_rows(const Budget *budget, const Matrix *left, DenseMatrix right, size_t first_row, size_t end_row,
                 void *result);
/* The transpose of `left` x right, on one thread. */
SparseMethod multiply_by_scattering;
Status multiply_in_tiles(Task *task, DenseMatrix left, DenseMatrix right, void *result);
/* A value for each entry of the mask, whose axes may be compressed. `left` is stored by rows, and `right` by columns.
 */
Status multiply_at_entries(Task *task, DenseMatrix left, DenseMatrix right, const Matrix *mask, void *result);

/* Any semiring, as a chain. */

/* Dense if `sparse.matrix` is NULL. `dense` has the shape and type in either case. */
typedef struct Factor {
    DenseMatrix dense;
    SparseFactor sparse;
} Factor;

/* `mask` may be NULL. */
Status multiply_as_chain(Task *task, const DenseProduct *product, Factor left, Factor right, const Matrix *mask,
                         Matrix *result);
