/* A source of sorted rows, steps that rewrite them while they are in cache, and a sink. Nothing in between is built.
 *
 * Results have the same bytes on any thread count and CPU, and whether a chain runs whole or a step at a time. Every
 * function here reports its own failure, sets its result only on success, polls the budget and moves its `progress`. */
#pragma once

#include "core/sparse/matrix.h"
#include "core/sparse/operator.h"

typedef struct Operand {
    const Matrix *matrix;
    bool transposed; /* the operand is the transpose of `matrix` */
} Operand;

/* left x right. Shapes that do not fit are STATUS_INVALID, at the chain's place.
 *
 * Vector x matrix is a product with one row. Matrix x vector transposes `right` and the mask, and has one column:
 * matrix_transpose makes that a vector, cheaply. */
typedef struct Product {
    Operand left, right; /* both of type multiply.type */
    Operand mask;        /* `matrix` may be NULL; only its structure counts */
    bool mask_complement;
    Monoid add; /* of type multiply.result_type */
    Operator multiply;
} Product;

static inline bool product_is_plus_times(const Product *product) {
    const Operator *multiply = &product->multiply;
    return multiply->kind == OPERATOR_TIMES && multiply->type == multiply->result_type &&
           multiply->thunk_side == THUNK_NONE && !multiply->is_checked && product->add.combine.kind == OPERATOR_PLUS &&
           monoid_is_known(&product->add);
}

typedef enum StepKind {
    STEP_APPLY,  /* `op` may change the type; OPERATOR_IDENTITY with another result type is a cast */
    STEP_SELECT, /* keeps the entries for which `op` gives a nonzero i8 */
    STEP_TOP,    /* keeps each row's `count` largest: the lower column on a tie, and NaN last; not for complex values */
} StepKind;

typedef struct Step {
    StepKind kind;
    Operator op;
    uint64_t count;
} Step;

typedef struct Chain {
    const Product *product; /* the source, or NULL for `input` */
    /* A matrix with no `indices` has an entry at every position of its rows; with no `values` either, each is `fill`.
     */
    Operand input;
    const Step *steps;
    size_t step_count;
    Place place;
    const struct Tuning *tuning; /* NULL but in tests; see plan/tuning.h */
    Element fill;
    bool is_band; /* other chains give other rows to the same reduction */
} Chain;

/* The type of the values that reach the sink. */
ValueType chain_type(const Chain *chain);

typedef struct Estimate {
    uint64_t row_extent, column_extent;
    uint64_t products; /* exact, before any mask; 0 without a product */
    uint64_t entries;  /* at the end of the chain, from a sample of rows; exact for small work */
    size_t bytes;      /* of those entries as a matrix */
    /* The method that computes most of a block from the middle of the product, and why; NULL without a product. */
    const char *method, *method_reason;
} Estimate;

/* Takes about the time of one pass over the operands. */
Status chain_estimate(Task *task, const Chain *chain, Estimate *estimate);

/* The chain cannot give more entries. Takes at most a pass over the left operand. */
Status chain_entry_bound(Task *task, const Chain *chain, uint64_t *bound);

/* Writes each entry to its place in an array by rows, and leaves the rest of it as it is. */
Status chain_to_dense(Task *task, const Chain *chain, void *values);

/* The result owns all its arrays, and may be compressed if an operand is. A product estimated or found to pass the
 * budget's max_result is STATUS_TOO_LARGE. */
Status chain_to_matrix(Task *task, const Chain *chain, Matrix *result);

typedef enum Aggregate {
    AGGREGATE_FOLD,  /* with `monoid`, which is unused otherwise */
    AGGREGATE_COUNT, /* gives i64 */
    AGGREGATE_FIRST,
    AGGREGATE_LAST,
    AGGREGATE_ARGMIN, /* these two give the i64 coordinate of the first extreme, passing over NaNs; for a scalar, its
                         column */
    AGGREGATE_ARGMAX,
} Aggregate;

typedef struct Reduction {
    Element value; /* of nothing: the monoid's identity, a count of 0, a coordinate of -1, and otherwise 0 */
    bool is_empty;
} Reduction;

typedef struct Reducer {
    Aggregate aggregate;
    Monoid monoid;
    /* Optional, for a count or a known monoid: what the rows before the chain's gave, to go on from. */
    const Reduction *earlier_total;
    const Matrix *earlier_columns;
} Reducer;

/* A known monoid folds each row and then the rows' results; any other folds all entries, in row order. */
Status chain_reduce(Task *task, const Chain *chain, const Reducer *reducer, Reduction *result);
/* A vector with an entry for each row, or column, that has any; each is folded by ascending index. */
Status chain_reduce_rows(Task *task, const Chain *chain, const Reducer *reducer, Matrix *result);
Status chain_reduce_columns(Task *task, const Chain *chain, const Reducer *reducer, Matrix *result);

/* Consecutive whole rows. Row `first_row + i` has the entries from row_start[i] to row_start[i + 1], which need not
 * start at 0. */
typedef struct RowBlock {
    ValueType type;
    const Axis *rows, *columns;
    Index first_row, row_count;
    const Offset *row_start;
    const Index *indices;
    const void *values;
} RowBlock;

static inline Offset row_block_entries(const RowBlock *block) {
    return block->row_start[block->row_count] - block->row_start[0];
}

/* Both run on the kernel's threads, so neither may add diagnostics. */
typedef struct BlockWriter {
    void *context;
    /* Appends the block's bytes to an empty buffer. Runs for several blocks at once. */
    void (*format)(void *context, const RowBlock *block, Buffer *bytes);
    /* Runs for one block at a time, in row order. It may wait, which holds the kernel back; a failure ends the chain
     * with that status and no diagnostic. */
    Status (*write)(void *context, const RowBlock *block, Text bytes);
} BlockWriter;

/* Holds a few blocks a thread, whatever the size of the result, and heeds max_result as chain_to_matrix does. A format
 * that starts with its entry count can have that from chain_reduce and AGGREGATE_COUNT. */
Status chain_write(Task *task, const Chain *chain, const BlockWriter *writer);
