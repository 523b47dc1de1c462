/* What an op does besides computing its results. */
#pragma once

#include "core/ir/operation.h"

enum { EFFECTS_UNKNOWN = TRAIT_READS | TRAIT_WRITES | TRAIT_ALLOCATES | TRAIT_FREES };

/* Some of the bits of EFFECTS_UNKNOWN, for the op and all inside it. Zero means none. */
Traits operation_effects(const Operation *op);
/* Whether it is safe to run where it would not have run. */
bool operation_is_speculatable(const Operation *op);
/* Whether it may run ahead of a place that the program is certain to reach. */
bool operation_may_run_earlier(const Operation *op);
/* Whether it could stop the program, or give poison. */
bool operation_may_fail(const Operation *op);
/* Whether it could be erased if its results were unused. */
bool operation_is_removable(const Operation *op);
static inline bool operation_is_dead(const Operation *op) {
    return operation_is_unused(op) && operation_is_removable(op);
}
