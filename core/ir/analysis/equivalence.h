/* Whether two ops compute the same thing from the same values. Locations do not count. */
#pragma once

#include "core/ir/operation.h"

/* Equal for equivalent ops. */
uint64_t operation_hash(const Operation *op);
/* A commutative op's operands may come in any order. Regions must agree op by op, operand by operand. */
bool operations_are_equivalent(Context *context, const Operation *left, const Operation *right);
