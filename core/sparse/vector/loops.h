/* The inner loops of a product with a vector. */
#pragma once

#include "core/sparse/vector/vector_product.h"

/* How many rows ahead to fetch, so that a miss to memory is hidden. */
enum { ROWS_AHEAD = 16 };

/* What the loops work on. They mark each position of the result that they add to. */
typedef struct VectorWork {
    Budget *budget;
    const VectorProduct *product;
    const Matrix *matrix;
    const uint8_t *mask; /* marks, or NULL */
    DenseVector input;   /* for a pull; it has no marks if every position that the matrix reads has an entry */
    DenseVector output;
} VectorWork;

static inline bool mask_lets_through(const VectorWork *work, Index position) {
    return !work->mask || work->mask[position] != work->product->mask_complement;
}

/* Computes the result's positions from `begin` to `end`. A push adds to sums that hold the identity, and may ignore the
 * mask. False after a fault, a refused allocation or a stop. */
typedef bool VectorLoop(const VectorWork *work, Index begin, Index end);

/* Whether a pull needs only the last product of each position. */
static inline bool takes_last_product(const VectorProduct *product) {
    return product->add.combine.kind == OPERATOR_ANY && !operator_may_fail(&product->multiply);
}

VectorLoop *vector_loop(const VectorProduct *product, Direction direction);
bool vector_loops_are_inlined(const VectorProduct *product);
