/* The dialects of this build. */
#pragma once

#include "core/ir/definition.h"

typedef enum DialectIndex {
    DIALECT_BUILTIN,
    DIALECT_FUNC,
    DIALECT_ARITH,
    DIALECT_MATH,
    DIALECT_UB,
    DIALECT_CF,
    DIALECT_SCF,
    DIALECT_SHAPE,
    DIALECT_SPIRV,
    DIALECT_TENSOR,
    DIALECT_MEMREF,
    DIALECT_SPARSE_TENSOR,
    DIALECT_GRAPHBLAS,
    DIALECT_LLVM,
    DIALECT_COMPLEX,
    DIALECT_COUNT,
} DialectIndex;

extern const Registry standard_registry;

static inline DialectIndex opcode_dialect(Opcode code) { return (DialectIndex)(code / OPCODES_PER_DIALECT); }
