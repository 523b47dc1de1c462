/* Mathematical functions beyond arith's, on scalars, vectors and tensors. */
#pragma once

#include "core/dialects/registry.h"

enum {
    MATH_BEFORE_FIRST = DIALECT_MATH * OPCODES_PER_DIALECT,
#define OP OP_AS_OPCODE
#include "core/dialects/math/math.def"
#undef OP
};

extern const Dialect math_dialect;
