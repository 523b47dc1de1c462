/* The checks of sparse tensor types that the verifiers share. Each fails at `op` with `prefix` before its message.
 * Private to the dialect. */
#pragma once

#include "core/dialects/graphblas/graphblas.h"
#include "core/dialects/sparse_tensor/encoding.h"

#define ANY_LAYOUT SPARSE_OTHER /* as a demand */

void layout_check_matrix(Context *context, const Operation *op, const char *prefix, const Type *type,
                         SparseLayout demand);
void layout_check_vector(Context *context, const Operation *op, const char *prefix, const Type *type);
/* As a vector if it has rank 1, else as a matrix. */
void layout_check(Context *context, const Operation *op, const char *prefix, const Type *type, SparseLayout demand);
/* Checks both, and that the second has the layout of the first. */
void layout_check_both(Context *context, const Operation *op, const char *first_prefix, const Type *first,
                       const char *second_prefix, const Type *second);
/* Of two types that have passed their checks. */
void layout_check_widths(Context *context, const Operation *op, const char *prefix, const Type *input,
                         const Type *output);
