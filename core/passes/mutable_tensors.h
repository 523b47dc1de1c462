/* In a module with graphblas ops a sparse tensor is a mutable handle, whatever its ops' traits say. */
#pragma once

#include "core/dialects/registry.h"
#include "core/ir/operation.h"

bool operation_touches_sparse_tensor(const Operation *op);

/* Whether `op` makes or reads such a tensor, so that no pass may merge it with another op or move it. */
static inline bool operation_is_pinned(const Context *context, const Operation *op) {
    return (context->dialects_used >> DIALECT_GRAPHBLAS & 1) && operation_touches_sparse_tensor(op);
}
