/* The sparse_tensor ops that graphblas programs use. The encoding attribute is in encoding.h. */
#pragma once

#include "core/dialects/registry.h"
#include "core/ir/attributes.h"
#include "core/ir/builder.h"

enum {
    SPARSE_TENSOR_BEFORE_FIRST = DIALECT_SPARSE_TENSOR * OPCODES_PER_DIALECT,
#define OP OP_AS_OPCODE
#include "core/dialects/sparse_tensor/sparse_tensor.def"
#undef OP
};

extern const Dialect sparse_tensor_dialect;
