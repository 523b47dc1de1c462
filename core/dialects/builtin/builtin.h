#pragma once

#include "core/dialects/registry.h"

enum {
    BUILTIN_BEFORE_FIRST = DIALECT_BUILTIN * OPCODES_PER_DIALECT,
#define OP OP_AS_OPCODE
#include "core/dialects/builtin/builtin.def"
#undef OP
};

extern const Dialect builtin_dialect;
