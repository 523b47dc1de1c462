/* The passes over the graphblas dialect; docs/reference/graphblas.md says what each does. */
#pragma once

#include "core/dialects/graphblas/graphblas.h"
#include "core/passes/pass.h"

extern const PassDefinition graphblas_structuralize_pass, graphblas_dwim_pass, graphblas_optimize_pass,
    graphblas_by_rows_pass, graphblas_fuse_pass;

/* What they all do besides: erase dead ops, fold, and gather each function's constants at its top, in the order in
 * which they first appear. */
void graphblas_tidy(Context *context, Operation *root);

/* Rewrites a transposed product as the product of the transposes, where that saves work. Part of graphblas-fuse. */
void graphblas_transpose_products(Context *context, Operation *root);

/* The passes leave any other module alone, so that the default pipeline gives it what canonicalize and cse do. */
enum { ONLY_FOR_GRAPHBLAS = 1 << DIALECT_GRAPHBLAS };

/* The ops of a chain stay as they are. */
static inline bool is_in_fused_body(const Operation *op) { return operation_parent(op)->code == GRAPHBLAS_FUSED; }
