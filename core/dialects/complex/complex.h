/* The part of the complex dialect that regions on complex elements need. */
#pragma once

#include "core/dialects/registry.h"

enum {
    COMPLEX_BEFORE_FIRST = DIALECT_COMPLEX * OPCODES_PER_DIALECT,
#define OP OP_AS_OPCODE
#include "core/dialects/complex/complex.def"
#undef OP
};

extern const Dialect complex_dialect;
