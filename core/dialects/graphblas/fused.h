/* The shape of a graphblas.fused body: a line of ops, each using the one before, that runs as one kernel.
 *
 *   %0 = graphblas.fused -> f64 {
 *     %1 = graphblas.transpose %b ...                        views of the multiply's operands
 *     %2 = graphblas.matrix_multiply_generic %a, %1, %mask   the source, if it is not a tensor from outside
 *     %3 = graphblas.select_generic %2 ...                   steps
 *     %4 = graphblas.reduce_to_scalar_generic %3 ...         the sink, if the result is not the last step's tensor
 *     graphblas.fused_yield %4 : f64
 *   } */
#pragma once

#include "core/dialects/graphblas/graphblas.h"

/* A tensor from outside the body, past any transposes and layout conversions. */
typedef struct FusedOperand {
    Value *value; /* NULL if absent */
    bool transposed;
} FusedOperand;

typedef struct FusedChain {
    /* Any of the three multiplies, or NULL. It never gives a scalar from two vectors. */
    Operation *multiply;
    FusedOperand left, right, mask; /* with no multiply, `left` is the input */
    Operation *from_dense;          /* gives the input instead, or is NULL */
    /* In order: apply and select, named or generic, top_k, cast, and convert_layout, which changes no entry. None is
     * in place or draws random numbers. A multiply's own transform_out region comes before them. */
    OperationList steps;
    /* A reduction to a scalar or a vector, named or generic; num_vals; to_dense; the multiply if it reduces; or NULL.
     */
    Operation *sink;
} FusedChain;

/* `op` is a verified graphblas.fused; or any one op that could stand in its body, which gives a chain of one. */
FusedChain fused_chain(Context *context, Operation *op);

typedef enum FusedRole { FUSED_NEVER, FUSED_VIEW, FUSED_MULTIPLY, FUSED_SOURCE, FUSED_STEP, FUSED_SINK } FusedRole;
/* The part that an op can play, by its kind alone. A layout conversion is a step that also serves as a view. */
FusedRole fused_role(const Operation *op);
/* What keeps an op that has a role out of every chain, as "it draws random numbers"; NULL if nothing does. */
const char *fused_obstacle(Context *context, const Operation *op);

/* A graphblas.by_rows holds ops that each need only row i of some operands for row i of their result. Those operands
 * are its arguments or other ops' results. Its last op may instead gather what all the rows give. */
typedef enum RowRole { ROWS_MIXED, ROWS_KEPT, ROWS_GATHERED } RowRole;
RowRole row_role(Context *context, const Operation *op);
/* The op that reads this operand only row by row, given that it has a role; else NULL. For a lookup in a region that is
 * the region's op, and for a member of a graphblas.fused the fused op. */
Operation *row_wise_user(const Use *use);
