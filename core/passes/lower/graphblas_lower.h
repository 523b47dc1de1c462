/* Turns graphblas, sparse_tensor and tensor ops into loops over memrefs; see docs/reference/compiling.md. */
#pragma once

#include "core/passes/pass.h"

extern const PassDefinition graphblas_lower_pass;

/* Whether the pass would change anything in `root`: it leaves alone a module with nothing sparse and no exact integers.
 */
bool needs_graphblas_lowering(Context *context, const Operation *root);
