/* A matrix times a vector, on either side, in time that follows the entries which matter.
 *
 * A push goes from the vector's entries along their lines of the matrix. A pull goes from each position of the result
 * that the mask lets through. Both fold an entry's products by ascending k, and so give the bits that a chain does. */
#pragma once

#include "core/sparse/rows.h"
#include "core/sparse/vector/dense_vector.h"

typedef enum Direction { DIRECTION_PUSH, DIRECTION_PULL, DIRECTION_COUNT } Direction;

/* Every axis is plain, and no operator has effects. */
typedef struct VectorProduct {
    const Matrix *vector;
    /* The matrix with a row for each position of the vector, to push; and its transpose, to pull. One may be NULL. */
    const Matrix *matrices[DIRECTION_COUNT];
    bool matrix_is_left;
    const Matrix *listed_mask;     /* at most one of these two */
    const DenseVector *dense_mask; /* not a view */
    bool mask_complement;
    Monoid add;
    Operator multiply;
} VectorProduct;

typedef struct VectorCosts {
    uint64_t products;            /* before the mask; exact if there is a matrix to push along */
    double time[DIRECTION_COUNT]; /* in about nanoseconds, also for a direction that has no matrix */
} VectorCosts;

VectorCosts vector_product_costs(const Budget *budget, const VectorProduct *product);

/* Arrays over whole vectors, kept from one product to the next so that none has to clear them. Start with zeros. */
typedef struct VectorScratch {
    Scratch result_marks, input_marks, mask_marks; /* all zeros between products */
    Scratch sums, inputs;
} VectorScratch;

void vector_scratch_free(VectorScratch *scratch);

/* Gives a list. If an operator faults, the scratch does not fit or the result might pass max_result, it succeeds and
 * leaves `result` alone: a chain can make do with less memory, and finds the fault that comes first. */
Status vector_multiply(Task *task, const VectorProduct *product, const VectorCosts *costs, Direction direction,
                       VectorScratch *scratch, Matrix *result);
