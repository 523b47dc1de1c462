/* Where an op can change or free a sparse tensor, every sparse tensor of the module is a mutable handle. */
#pragma once

#include "core/dialects/registry.h"
#include "core/ir/rewrite/rewriter.h"

/* Sets the context's dialects_erased and sparse_tensors_are_values from what `module` holds now. */
void survey_module(Context *context, const Operation *module);

bool operation_touches_mutable_tensor(const Context *context, const Operation *op);
/* Whether `op` makes or reads such a tensor, so that no pass may merge it with another op or move it. */
static inline bool operation_is_pinned(const Context *context, const Operation *op) {
    return !context->sparse_tensors_are_values && operation_touches_mutable_tensor(context, op);
}
