/* Ops on vectors that cost their small operand, such as a search's frontier, and not their large one. Each declines,
 * with NULL or false, where it has nothing to gain; the general kernels then give the same bits. */
#pragma once

#include "core/dialects/graphblas/fused.h"
#include "core/execute/sparse.h"

/* The product at the head of a chain, if it is of a matrix and a vector. Of `product`, only the operators and
 * `mask_complement` are read. */
Storage *multiply_with_vector(Machine *machine, const FusedChain *ops, const Product *product);

/* Takes from the front of the chain the steps that can rewrite its input, which is such a product, and runs them. */
void apply_to_product(Machine *machine, Storage *product, Chain *chain);

/* The part of a mask that two operands of its shape meet, if they are far smaller. */
const Matrix *narrow_mask(Machine *machine, Sparse *mask, const Matrix *left, const Matrix *right);

/* The shapes agree. `op` gives the mask, if any, and the flags. */
Storage *select_in_vector(Machine *machine, const Operation *op, Sparse *vector);
Storage *intersect_vectors(Machine *machine, const Operation *op, Sparse *left, Sparse *right, const Operator *combine);
/* Gives one of the operands, changed in place, if nothing else needs it. */
Sparse *unite_vectors(Machine *machine, const Operation *op, const Operator *combine);
bool update_vector(Machine *machine, const Operation *op, Sparse *output, Sparse *input, const Operator *accumulate);
