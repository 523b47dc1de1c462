/* Products with a dense operand.
 *
 * An entry is a left fold from the monoid's identity, by ascending k, with no FMA: the bits that a chain gives for the
 * same operands stored as sparse. Every function reports its own failure, sets its result only on success, polls the
 * budget and moves its `progress`. Shapes that do not fit are STATUS_INVALID. */
#pragma once

#include "core/sparse/memo.h"
#include "core/sparse/operator.h"

/* A view. A vector is n x 1 on the right of a product, and 1 x n on its left. */
typedef struct DenseMatrix {
    ValueType type;
    uint64_t rows, columns;
    const void *values;
    bool by_columns; /* as Fortran stores it; otherwise by rows */
} DenseMatrix;

static inline DenseMatrix dense_transposed(DenseMatrix matrix) {
    return (DenseMatrix){matrix.type, matrix.columns, matrix.rows, matrix.values, !matrix.by_columns};
}

typedef struct SparseFactor {
    const Matrix *matrix;
    bool transposed; /* the factor is the transpose of `matrix` */
} SparseFactor;

/* Both operands are of multiply.type, and the result is of multiply.result_type. */
typedef struct DenseProduct {
    Monoid add;
    Operator multiply;
    bool is_exact; /* an integer that does not fit is refused; otherwise it wraps */
    /* A zero gives no term, except a dense operand's under plus-times: there 0 x infinity is NaN, as in numpy. */
    bool skips_zeros;
    Place place;
} DenseProduct;

/* Exact, and skipping zeros. */
DenseProduct dense_plus_times(ValueType type, Place place);

/* Each gives rows x columns values, by rows, to be freed with memory_free. A cell with no term is 0. */
Status sparse_times_dense(Task *task, const DenseProduct *product, SparseFactor left, DenseMatrix right, void **result);
Status dense_times_sparse(Task *task, const DenseProduct *product, DenseMatrix left, SparseFactor right, void **result);
Status dense_times_dense(Task *task, const DenseProduct *product, DenseMatrix left, DenseMatrix right, void **result);

/* Only the cells at which `mask` stores an entry, whatever its value. Sums of 0 are stored too. The result may borrow
 * the mask's structure; see matrix_own. */
Status dense_times_dense_within(Task *task, const DenseProduct *product, DenseMatrix left, DenseMatrix right,
                                const Matrix *mask, Matrix *result);

/* A copy of the values by rows, to be freed with memory_free. */
Status dense_copy_by_rows(Task *task, DenseMatrix matrix, void **result);
