/* The part of the complex dialect that regions on complex elements need. */
#pragma once

#include "core/dialects/registry.h"
#include "core/ir/builder.h"

enum {
    COMPLEX_BEFORE_FIRST = DIALECT_COMPLEX * OPCODES_PER_DIALECT,
#define OP OP_AS_OPCODE
#include "core/dialects/complex/complex.def"
#undef OP
};

extern const Dialect complex_dialect;
/* `#complex.number<:f32 1.0, 0.0>`, whose parameters are its two parts. */
extern const ExtensionDefinition complex_number;

/* The value of a complex.constant of `type`. */
const Attribute *complex_attribute(Context *context, const Type *type, double real, double imaginary);
Value *build_complex_constant(Builder *builder, const Type *type, const Attribute *value);
