/* Buffers: making, freeing, reading and writing them. Part of upstream's dialect. */
#pragma once

#include "core/dialects/registry.h"
#include "core/ir/attributes.h"
#include "core/ir/builder.h"

enum {
    MEMREF_BEFORE_FIRST = DIALECT_MEMREF * OPCODES_PER_DIALECT,
#define OP OP_AS_OPCODE
#include "core/dialects/memref/memref.def"
#undef OP
};

extern const Dialect memref_dialect;
