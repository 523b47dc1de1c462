/* The part of SPIR-V that computes values: constants, arithmetic, logic, bits, casts and composites. */
#pragma once

#include "core/dialects/registry.h"

enum {
    SPIRV_BEFORE_FIRST = DIALECT_SPIRV * OPCODES_PER_DIALECT,
#define OP OP_AS_OPCODE
#include "core/dialects/spirv/spirv.def"
#undef OP
};

extern const Dialect spirv_dialect;
