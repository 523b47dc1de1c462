/* The plain version of every chain: dense arrays and textbook loops, sharing no code with the kernels. */
#pragma once

#include "core/sparse/chain.h"

enum { ORACLE_SIDE = 72 };

/* Position p on an axis stands for the coordinate p * stride. */
typedef struct Dense {
    ValueType type;
    size_t rows, columns;
    uint64_t stride;
    bool present[ORACLE_SIDE][ORACLE_SIDE];
    Element values[ORACLE_SIDE][ORACLE_SIDE];
} Dense;

uint64_t random_next(uint64_t *state);
static inline size_t random_below(uint64_t *state, size_t limit) { return random_next(state) % limit; }
/* Mostly ordinary, with zeros and ties; if `is_wild`, also extremes, infinities and NaN. */
Element random_element(uint64_t *state, ValueType type, bool is_wild);
/* Its rows vary: empty, sparse, full, and copies of the one before, in place or shifted. */
void dense_random(uint64_t *state, ValueType type, size_t rows, size_t columns, uint64_t stride, Dense *dense);
void dense_transpose(const Dense *dense, Dense *result);

/* A compressed axis keeps only the coordinates in use; one too long to be plain always is. */
Matrix dense_to_matrix(Task *task, const Dense *dense, bool compressed);
/* Fails the test unless the matrix is valid and has the same entries, bit for bit but for the kind of NaN. */
void assert_matrix_is(const Matrix *matrix, const Dense *expected);
void assert_same_element(ValueType type, Element actual, Element expected);

Element oracle_evaluate(const Operator *op, Element left, Element right, uint64_t row, uint64_t column,
                        uint64_t middle);
/* The same operator, as a custom one that the oracle evaluates. `known` must outlive it. */
Operator oracle_as_custom(const Operator *known);

/* Of the product it reads only the operators and mask_complement. `mask` may be NULL. */
void oracle_multiply(const Product *product, const Dense *left, const Dense *right, const Dense *mask, Dense *result);
void oracle_step(const Step *step, Dense *dense);
void oracle_reduce_rows(const Reducer *reducer, const Dense *dense, Dense *vector);
Reduction oracle_reduce(const Reducer *reducer, bool row_by_row, const Dense *dense);
